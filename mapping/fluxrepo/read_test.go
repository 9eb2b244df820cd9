package fluxrepo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

const clean = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
  namespace: ns
spec:
  chart:
    spec:
      version: "1.10"
  values:
    text: |
      é
`

func readText(t *testing.T, text string, opts fluxrepo.Options) *fluxrepo.Set {
	t.Helper()
	opts.Stdin = strings.NewReader(text)
	return testkit.Must(fluxrepo.Read(t.Context(), []string{"-"}, opts))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	asJSON := string(testkit.Must(yaml.YAMLToJSON([]byte(clean))))
	windows, unquoted := strings.ReplaceAll(clean, "\n", "\r\n"), strings.Replace(clean, `"1.10"`, "1.10", 1)
	want := readText(t, clean, fluxrepo.Options{}).Input().HelmReleases
	for name, text := range map[string]string{
		"CRLF": windows, "byte-order mark": "\ufeff" + clean, "JSON": asJSON, "a JSON array": "[" + asJSON + "]",
		"UTF-16":           testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)),
		"empty documents":  "---\n--- # note\n" + clean + "---\n# end\n---",
		"unquoted version": unquoted,
		"a List": "kind: List\nitems:\n- " +
			strings.ReplaceAll(strings.TrimSuffix(unquoted, "\n"), "\n", "\n  ") + "\n",
		"a merge key": strings.Replace(clean, "  name: web", "  <<: &a {name: web, namespace: other}", 1),
		"other YAML":  "just text\n---\n- 1\n---\nkind: Config\n---\n" + clean,
		"given twice": clean + "---\n" + clean,
	} {
		set := readText(t, text, fluxrepo.Options{})
		testkit.Equal(t, name, want, set.Input().HelmReleases)
		testkit.Equal(t, name+": findings", nil, append(set.Findings, set.Origin(want[0]).Findings...))
	}
}

func TestBrokenDocumentsDoNotStopTheOthers(t *testing.T) {
	set := testkit.Must(fluxrepo.Read(t.Context(), []string{testkit.Folder(t, map[string]string{
		"notes.txt":              "kind: HelmRelease",
		".git/a.yaml":            "kind: HelmRelease",
		"a.yaml":                 "kind: HelmRelease\n  broken: hunter2\n---\n" + clean + "---\nkind: HelmRelease\n",
		"chart/templates/a.yaml": "kind: Secret\ndata: {{ .Values.x }}",
	})}, fluxrepo.Options{}))
	var got []string
	for _, f := range set.Findings {
		got = append(got, fmt.Sprint(f.Severity, " ", f.Line))
	}
	testkit.Equal(t, "findings", []string{"error 2", "error 17", "info 2"}, got)
	testkit.Equal(t, "releases", 1, len(set.Input().HelmReleases))
}

func TestGivenVariables(t *testing.T) {
	for value, want := range map[string]string{
		"${N}":              "int64 3 false",
		"${HOST/./-} $${N}": "string a-b ${N} false",
		"${N} ${OTHER:=x}":  "string 3 ${OTHER:=x} true",
	} {
		set := readText(t, clean+"    v: "+value,
			fluxrepo.Options{Variables: map[string]string{"N": "3", "HOST": "a.b"}})
		release := set.Input().HelmReleases[0]
		got := jsontree.Get[any](release.Object, "spec", "values", "v")
		testkit.Equal(t, value, want, fmt.Sprintf("%T %[1]v %v", got, set.Origin(release).Unsubstituted))
	}
}

// FuzzRead checks that no input makes the reader fail, or yield a release that cannot be looked up.
func FuzzRead(f *testing.F) {
	f.Add(clean + "    v: ${A:=b} $${A} ${A^^}\n---\n{kind: List, items: [{kind: HelmRelease}]}")
	f.Fuzz(func(t *testing.T, text string) {
		set := readText(t, text, fluxrepo.Options{Variables: map[string]string{"A": "1.10"}})
		for _, release := range set.Input().HelmReleases {
			if set.Origin(release).File == "" {
				t.Errorf("%s has no origin", release.GetName())
			}
		}
	})
}

func TestFindingsHaveTheirLine(t *testing.T) {
	list := "kind: List\nitems:\n- {}\n- " + strings.ReplaceAll(clean+"    tag: 1.10", "\n", "\n  ")
	for text, want := range map[string]int{
		clean + "    tag: 1.10": 13, "---\n# note\n" + clean + "    tag: 1.10": 15, list: 16,
	} {
		set := readText(t, text, fluxrepo.Options{})
		testkit.Equal(t, "the line of the unquoted tag", want, set.Origin(set.Input().HelmReleases[0]).Findings[0].Line)
	}
}

func TestLinkedFoldersAreReadOnce(t *testing.T) {
	root := testkit.Folder(t, map[string]string{"elsewhere/web.yaml": clean, "input/.keep": ""})
	for name, target := range map[string]string{
		"input/a": "../elsewhere", "input/b": "../elsewhere", "elsewhere/loop": ".",
	} {
		testkit.Check(os.Symlink(target, filepath.Join(root, name)))
	}
	set := testkit.Must(fluxrepo.Read(t.Context(), []string{filepath.Join(root, "input")}, fluxrepo.Options{}))
	releases := set.Input().HelmReleases
	testkit.Equal(t, "releases", 1, len(releases))
	testkit.Equal(t, "file", filepath.Join(root, "input/a/web.yaml"), set.Origin(releases[0]).File)
}

func TestObjectsInMemoryStayUnchanged(t *testing.T) {
	object := testkit.Object("apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}")
	before := object.DeepCopy()
	opts := fluxrepo.Options{Objects: []*unstructured.Unstructured{object}, Namespace: "shop"}
	set := testkit.Must(fluxrepo.Read(t.Context(), nil, opts))
	testkit.Equal(t, "namespace", "shop", set.Input().HelmReleases[0].GetNamespace())
	testkit.Equal(t, "the input", before, object)
}
