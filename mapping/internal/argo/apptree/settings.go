package apptree

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

// SettingsFile is at the top of a repository.
const SettingsFile = ".argobridge.yaml"

// Root has the fields of apprender.Root, which documents them.
type Root struct {
	Path        string   `json:"path"`
	ValuesFiles []string `json:"valuesFiles"`
	Set         []string `json:"set"`
	ReleaseName string   `json:"releaseName"`
	Namespace   string   `json:"namespace"`
}

// Settings are the content of the file, with the options of a run in place of its own. docs/check.md documents them.
type Settings struct {
	// Roots and Exclude have paths from the directory that the program runs in, once the file has been read.
	Roots       []Root    `json:"roots"`
	Exclude     []string  `json:"exclude"`
	Clusters    []Cluster `json:"clusters"`
	ArgoVersion string    `json:"argoVersion"`
	KubeVersion string    `json:"kubeVersion"`
	APIVersions []string  `json:"apiVersions"`
	Disable     []string  `json:"disable"`
	FailOn      []string  `json:"failOn"`
	// Accept has the reason for each dangerous change that is meant, by its name.
	Accept map[string]string `json:"accept"`
}

// Cluster stands for the Secret of a cluster, which is seldom in Git.
type Cluster struct {
	Name        string            `json:"name"`
	Server      string            `json:"server"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

func (c Cluster) secret() corev1.Secret {
	return corev1.Secret{
		Name: c.Name, Annotations: c.Annotations, Labels: labels.Merge(c.Labels, labels.Set{repository.TypeLabel: "cluster"}),
		StringData: map[string]string{"name": c.Name, "server": cmp.Or(c.Server, "https://"+c.Name+".invalid")},
	}
}

// readSettings takes the content of the file in a directory, which may be empty.
func readSettings(dir string, data []byte) (s Settings, err error) {
	text, err := yamlstream.Text(data)
	if err = cmp.Or(err, yamlstream.CheckAliases(text)); err == nil {
		// A detour through JSON keeps a version such as 1.30 from being read as the number 1.3.
		if data, err = yaml.YAMLToJSONStrict([]byte(text)); err == nil {
			var unknown []error
			unknown, err = strictjson.UnmarshalStrict(data, &s)
			err = errors.Join(append(unknown, err)...)
		}
	}
	if wrongType, isKnown := errors.AsType[*json.UnmarshalTypeError](err); isKnown {
		err = fmt.Errorf("%s has the wrong type; a version needs quotes", wrongType.Field)
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w", filepath.Join(dir, SettingsFile), err)
	}
	join := func(name *string) {
		if !filepath.IsLocal(*name) {
			err = fmt.Errorf("%s: the path %q is not within the repository", filepath.Join(dir, SettingsFile), *name)
		}
		*name = filepath.Join(dir, *name)
	}
	for i := range s.Roots {
		join(&s.Roots[i].Path)
		for j := range s.Roots[i].ValuesFiles {
			join(&s.Roots[i].ValuesFiles[j])
		}
	}
	for i := range s.Exclude {
		join(&s.Exclude[i])
	}
	return s, err
}

// under returns the settings with those of a run over them.
func (s Settings) under(run Settings) Settings {
	if len(run.Roots) > 0 {
		s.Roots = run.Roots
	}
	s.ArgoVersion, s.KubeVersion = cmp.Or(run.ArgoVersion, s.ArgoVersion), cmp.Or(run.KubeVersion, s.KubeVersion)
	s.Exclude, s.APIVersions = slices.Concat(s.Exclude, run.Exclude), slices.Concat(s.APIVersions, run.APIVersions)
	s.Disable, s.FailOn = slices.Concat(s.Disable, run.Disable), slices.Concat(s.FailOn, run.FailOn)
	return s
}

// excluder returns a test of whether a pattern matches a path, or a directory above it.
func (s Settings) excluder() func(name string) bool {
	var patterns []string
	for _, pattern := range s.Exclude {
		pattern = filepath.ToSlash(worktree.RealPath(pattern))
		patterns = append(patterns, pattern, pattern+"/**")
	}
	return func(name string) bool {
		if len(patterns) == 0 {
			return false
		}
		name = filepath.ToSlash(worktree.RealPath(name))
		return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
	}
}

// Acceptance returns a test of whether the settings have got a reason for a change since the base. An older one was for another change.
func Acceptance(changes *checkouts.Base) func(name string) bool {
	var reasons [2]map[string]string
	for i, files := range []fs.FS{changes, worktree.Open(changes.Top, worktree.Options{})} {
		data, _ := fs.ReadFile(files, SettingsFile) // Most repositories have none, and one that is not valid accepts nothing.
		settings, _ := readSettings(changes.Top, data)
		reasons[i] = settings.Accept
	}
	return func(name string) bool { return reasons[1][name] != "" && reasons[1][name] != reasons[0][name] }
}
