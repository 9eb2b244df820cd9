package health

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/argoproj/argo-cd/v3/resource_customizations"
	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/jsontree"
)

const customizationsKey = "resource.customizations"

// scripts holds the Lua checks in Argo CD's order of precedence.
type scripts struct {
	configured, bundled scriptSet
}

type scriptSet struct {
	// exact is keyed by "group/Kind", or "Kind" for the core group.
	exact    map[string]*script
	patterns []patternScript
}

type patternScript struct {
	pattern glob.Glob
	*script
}

func (s *scripts) find(kind schema.GroupKind) *script {
	key := path.Join(kind.Group, kind.Kind)
	return cmp.Or(s.configured.find(key), s.bundled.find(key))
}

func (s *scriptSet) find(key string) *script {
	if found := s.exact[key]; found != nil {
		return found
	}
	if i := slices.IndexFunc(s.patterns, func(p patternScript) bool { return p.pattern.Match(key) }); i >= 0 {
		return s.patterns[i].script
	}
	return nil
}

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

func loadScripts(argocdCM map[string]string) (*scripts, error) {
	s := &scripts{configured: scriptSet{exact: map[string]*script{}}, bundled: scriptSet{exact: map[string]*script{}}}
	overrides, err := readOverrides(argocdCM)
	if err != nil {
		return nil, err
	}
	// Argo CD picks among overlapping patterns at random. Here the longest wins.
	keys := jsontree.Keys(overrides)
	slices.SortStableFunc(keys, func(a, b string) int { return len(b) - len(a) })
	for _, key := range keys {
		if o := overrides[key]; o.Script != "" {
			if err := s.configured.add(key, newScript(CheckConfigured, o.OpenLibs, func() string { return o.Script })); err != nil {
				return nil, err
			}
		}
	}
	files, err := fs.Glob(resource_customizations.Embedded, "*/*/health.lua")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		script := newScript(CheckBundled, true, func() string {
			text, _ := resource_customizations.Embedded.ReadFile(file) // it is in the program
			return string(text)
		})
		if err := s.bundled.add(strings.ReplaceAll(path.Dir(file), "_", "*"), script, '/'); err != nil {
			return nil, err
		}
	}
	return s, nil
}

type override struct {
	Script   string `json:"health.lua"`
	OpenLibs bool   `json:"health.lua.useOpenLibs"`
}

// readOverrides lays the keys of the form resource.customizations.health.GROUP_KIND over the YAML of the older single key.
func readOverrides(argocdCM map[string]string) (map[string]override, error) {
	var overrides map[string]override
	if err := yaml.Unmarshal([]byte(argocdCM[customizationsKey]), &overrides); err != nil {
		return nil, fmt.Errorf("%s: %w", customizationsKey, err)
	}
	if overrides == nil {
		overrides = map[string]override{}
	}
	for _, name := range jsontree.Keys(argocdCM) {
		rest, _ := strings.CutPrefix(name, customizationsKey+".")
		setting, kind, found := strings.Cut(rest, ".")
		if rest == name || !found || setting != "health" && setting != "useOpenLibs" {
			continue
		}
		if strings.Count(kind, "_") > 1 {
			return nil, fmt.Errorf("%s: the key ends in GROUP_KIND or KIND", name)
		}
		key := strings.Replace(kind, "_", "/", 1)
		if key == "all" {
			key = "*/*"
		}
		o := overrides[key]
		var err error
		if setting == "health" {
			o.Script = argocdCM[name]
		} else if o.OpenLibs, err = strconv.ParseBool(argocdCM[name]); err != nil {
			return nil, fmt.Errorf("%s: the value is true or false", name)
		}
		overrides[key] = o
	}
	return overrides, nil
}
