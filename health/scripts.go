package health

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v3/resource_customizations"
	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// scripts holds all Lua checks. Those from argocd-cm win over those that ship with Argo CD.
type scripts struct {
	configured, bundled *scriptSet
}

func (s *scripts) find(kind schema.GroupKind) *script {
	key := path.Join(kind.Group, kind.Kind)
	return cmp.Or(s.configured.find(key), s.bundled.find(key))
}

func loadScripts(argocdCM map[string]string) (*scripts, error) {
	configured, err := configuredScripts(argocdCM)
	if err != nil {
		return nil, err
	}
	bundled, err := bundledScripts()
	if err != nil {
		return nil, err
	}
	return &scripts{configured: configured, bundled: bundled}, nil
}

func configuredScripts(argocdCM map[string]string) (*scriptSet, error) {
	customizations, err := readCustomizations(argocdCM)
	if err != nil {
		return nil, err
	}
	// Argo CD picks among overlapping patterns at random. Here the longest wins.
	keys := jsontree.Keys(customizations)
	slices.SortStableFunc(keys, func(a, b string) int { return len(b) - len(a) })
	set := newScriptSet()
	for _, key := range keys {
		c := customizations[key]
		if c.Script == "" {
			continue
		}
		script := newScript(CheckConfigured, c.OpenLibs, func() string { return c.Script })
		if err := set.add(key, script); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func bundledScripts() (*scriptSet, error) {
	files, err := fs.Glob(resource_customizations.Embedded, "*/*/health.lua")
	if err != nil {
		return nil, err
	}
	set := newScriptSet()
	for _, file := range files {
		script := newScript(CheckBundled, true, func() string {
			text, _ := resource_customizations.Embedded.ReadFile(file) // An embedded file can always be read.
			return string(text)
		})
		// The directory is GROUP/KIND, with _ for a wildcard.
		key := strings.ReplaceAll(path.Dir(file), "_", "*")
		if err := set.add(key, script, '/'); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// scriptSet finds a script by "group/Kind", or by "Kind" for the core group. An exact key wins over a pattern.
type scriptSet struct {
	exact    map[string]*script
	patterns []patternScript
}

type patternScript struct {
	pattern *glob.Pattern
	script  *script
}

func newScriptSet() *scriptSet { return &scriptSet{exact: map[string]*script{}} }

func (s *scriptSet) find(key string) *script {
	if found := s.exact[key]; found != nil {
		return found
	}
	for _, p := range s.patterns {
		if p.pattern.Match(key) {
			return p.script
		}
	}
	return nil
}

// add adds a script under a key or a pattern. A wildcard in the pattern does not match the separators.
func (s *scriptSet) add(key string, script *script, separators ...rune) error {
	if !strings.ContainsAny(key, "*?[{") {
		s.exact[key] = script
		return nil
	}
	pattern, err := glob.Compile(key, separators...)
	if err != nil {
		return fmt.Errorf("%s: %q is not a valid pattern", customizationsKey, key)
	}
	s.patterns = append(s.patterns, patternScript{pattern, script})
	return nil
}
