package apptree

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const ownURL = "https://git.example.com/fleet.git"

func application(name, source string) string {
	return "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: " + name +
		"\nspec:\n  project: default\n  destination: {name: prod, namespace: ns}\n  source: {repoURL: '" + ownURL + "', " + source + "}\n"
}

const (
	chartFile = "{apiVersion: v2, name: c, version: 1.0.0}"
	configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}"
)

// outline writes each Application's children in brackets after it.
func outline(nodes []*Node) (words []string) {
	for _, node := range nodes {
		for _, app := range node.Applications {
			switch below := outline(app.Children); {
			case app.IsBootstrap:
				words = append(words, below...)
			case len(below) > 0:
				words = append(words, fmt.Sprint(app.Typed.Name, below))
			default:
				words = append(words, app.Typed.Name)
			}
		}
	}
	return words
}

func open(t *testing.T, dir, base string) (*Input, *Tree) {
	t.Helper()
	in := testkit.Must(Open(Options{Paths: []string{dir}, Sources: map[string]string{ownURL: dir}, Offline: true, Base: base}))
	return in, testkit.Must(in.Head(t.Context()))
}

func TestRoots(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a file that a root renders is no root": {want: "root[a]", files: map[string]string{
			"root.yaml": application("root", "path: apps"), "apps/a.yaml": application("a", "path: none"),
		}},
		"a root that renders itself": {want: "root[a]", files: map[string]string{
			"apps/root.yaml": application("root", "path: apps"), "apps/a.yaml": application("a", "path: none"),
		}},
		"a base counts only as its overlays build it": {want: "a-eu a-us", files: map[string]string{
			"base/a.yaml": application("a", "path: none"), "base/kustomization.yaml": "resources: [a.yaml]",
			"eu/kustomization.yaml": "{resources: [../base], nameSuffix: -eu}", "us/kustomization.yaml": "{resources: [../base], nameSuffix: -us}",
		}},
		"a chart has the values of its parent": {want: "root[given]", files: map[string]string{
			"root.yaml": application("root", "path: c, helm: {values: 'name: given'}"), "c/Chart.yaml": chartFile,
			"c/values.yaml": "name: default", "c/templates/a.yaml": application("{{ .Values.name }}", "path: none"),
		}},
		"the settings name a root and its values": {want: "prod", files: map[string]string{
			SettingsFile: "roots: [{path: c, valuesFiles: [prod.yaml]}]", "prod.yaml": "name: prod", "other.yaml": application("other", "path: none"),
			"c/Chart.yaml": chartFile, "c/templates/a.yaml": application("{{ .Values.name }}", "path: none"),
		}},
		"an excluded path": {want: "a", files: map[string]string{
			SettingsFile: "exclude: ['**/old']", "a.yaml": application("a", "path: none"), "x/old/b.yaml": application("b", "path: none"),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			_, tree := open(t, testkit.Folder(t, test.files), "")
			testkit.Equal(t, "the tree", test.want, strings.Join(outline(tree.Roots), " "))
		})
	}
}

func TestTouches(t *testing.T) {
	files := map[string]string{
		"apps.yaml": application("plain", "path: plain") + application("overlay", "path: overlay") +
			application("chart", "path: chart, helm: {valueFiles: [/values.yaml, /later.yaml], ignoreMissingValueFiles: true}"),
		"plain/c.yaml": configMap, "base/c.yaml": configMap, "base/kustomization.yaml": "resources: [c.yaml]",
		"overlay/kustomization.yaml": "resources: [../base]", "values.yaml": "a: b", "library/Chart.yaml": chartFile,
		"chart/Chart.yaml": "{apiVersion: v2, name: top, version: 1.0.0, dependencies: [{name: c, version: 1.0.0, repository: 'file://../library'}]}",
	}
	for changed, want := range map[string]string{
		"README.md": "", "plain/new.yaml": "plain", "base/c.yaml": "overlay", "base/unlisted.yaml": "",
		"values.yaml": "chart", "later.yaml": "chart", "library/values.yaml": "chart",
	} {
		t.Run(changed, func(t *testing.T) {
			git := chartserver.NewGit(t.TempDir())
			git.Commit(files)
			testkit.Write(git.Dir, map[string]string{changed: files[changed] + "\n# A change.\n"})
			in, head := open(t, git.Dir, "HEAD")
			comparison := in.Compare(head, testkit.Must(in.Earlier(t.Context(), head)))
			var touched []string
			for _, app := range head.Applications() {
				if comparison.Touches(app) {
					touched = append(touched, app.Typed.Name)
				}
			}
			testkit.Equal(t, "the Applications", want, strings.Join(touched, " "))
		})
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("roots: [{path: ../x, valuesFiles: [a]}]\nkubeVersion: 1.30")
	f.Fuzz(func(t *testing.T, text string) {
		settings, err := readSettings("top", []byte(text))
		for _, root := range settings.Roots {
			if err == nil && !isUnder([]string{"top"}, root.Path) {
				t.Errorf("the root %q is outside the repository", root.Path)
			}
		}
	})
}
