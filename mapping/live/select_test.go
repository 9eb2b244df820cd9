package live

import (
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/tracking"
)

func TestOnly(t *testing.T) {
	entry := func(release, kustomization string) outdir.Entry {
		application := &argov1.Application{}
		application.Name, application.Annotations = release, map[string]string{tracking.LinkAnnotation: release}
		chain := []outdir.Kustomization{{Namespace: "flux", Name: "all"}, {Namespace: "shop", Name: kustomization}}
		object, _ := policy.LinkOf(application)
		return outdir.Entry{Object: object, Application: application, Record: &outdir.Record{Kustomizations: chain}}
	}
	entries := []outdir.Entry{entry("shop/web", "web"), entry("shop/db", "web"), entry("mail/web", "mail")}
	for only, want := range map[string]string{
		"":                       "shop/web shop/db mail/web",
		"shop":                   "shop/web shop/db",
		"shop/web":               "shop/web",
		"kustomization/shop/web": "shop/web shop/db",
		"shop/mail shop/db":      "shop/db mail/web",
		"flux/all":               "shop/web shop/db mail/web",
		"HelmRelease/shop/mail":  "an error",
		"shop shop/typo":         "an error",
	} {
		selected, err := selectEntries(entries, strings.Fields(only))
		var got []string
		for _, e := range selected {
			got = append(got, e.Application.Name)
		}
		if err != nil {
			got = []string{"an error"}
		}
		testkit.Equal(t, only, want, strings.Join(got, " "))
	}
}

func TestAccept(t *testing.T) {
	release := types.NamespacedName{Namespace: "shop", Name: "web"}
	difference := finding.Finding{
		Code: finding.ManifestDiffers, Severity: finding.Error,
		Object: finding.Object{Kind: "ClusterRole", Name: "shop:web"}, Field: "/rules/0/verbs",
	}
	for entry, want := range map[string]bool{
		"manifest-differs":          true,
		"values-differ":             false,
		"shop/web:manifest-differs": true,
		"shop/db:manifest-differs":  false,
		"shop/web:manifest-differs:ClusterRole/shop:web/rules": true,
		"shop/web:manifest-differs:ClusterRole/shop:web/rule":  false,
		"shop/web:manifest-differs:ClusterRole/shop":           false,

		Result{Namespace: "shop", Name: "web"}.Acceptance(difference): true,
	} {
		testkit.Equal(t, entry, want, testkit.Must(parseAcceptance(entry)).covers(release, difference))
	}
	for _, guard := range []string{
		finding.StillApplied, finding.WrongCluster, finding.WrongState, finding.OtherCluster,
	} {
		if _, err := parseAcceptance(guard); err == nil {
			t.Errorf("%s can be accepted", guard)
		}
	}
}

// FuzzAcceptance checks that an entry which parses accepts no other code than its own.
func FuzzAcceptance(f *testing.F) {
	f.Add("shop/web:manifest-differs:Secret/a/data/b")
	f.Fuzz(func(t *testing.T, entry string) {
		parsed, err := parseAcceptance(entry)
		if err == nil && parsed.covers(types.NamespacedName{}, finding.Finding{Code: finding.StillApplied}) {
			t.Errorf("%q accepts a guard", entry)
		}
	})
}

// FuzzMarks checks that any text in the annotation is either damaged or read, and that a mark which is read survives a save.
func FuzzMarks(f *testing.F) {
	f.Add(`{"application":"a/b","argoCluster":"c","suspend":false,"reconcile":"","undone":true}`)
	f.Add(`{"fluxCluster":"f","kustomization":{"Namespace":"a","Name":"b"},"synced":true}`)
	f.Add(`{"synced":true,"undone":true,"application":1,"helmChart":[]}`)
	f.Fuzz(func(t *testing.T, text string) {
		checkMark[fence](t, text)
		checkMark[progress](t, text)
	})
}

func checkMark[T any](t *testing.T, text string) {
	t.Helper()
	marked := func(text string) metav1.Object {
		return &metav1.ObjectMeta{Annotations: map[string]string{cutoverAnnotation: text}}
	}
	mark, found := readMark[T](marked(text))
	testkit.Equal(t, "damaged", !found, hasDamagedMark[T](marked(text)))
	if !found {
		var blank T
		testkit.Equal(t, "what is read of a damaged mark", blank, mark)
		return
	}
	saved, _ := readMark[T](marked(jsontree.Canonical(mark)))
	testkit.Equal(t, "the mark after a save", mark, saved)
}

// TestStoredNames pins what the cut-over writes into clusters. None of it may ever change.
func TestStoredNames(t *testing.T) {
	on, word, name := true, "w", types.NamespacedName{Namespace: "a", Name: "b"}
	testkit.Equal(t, "the annotation", "argobridge.github.io/cutover", cutoverAnnotation)
	testkit.Equal(t, "the manager of a kept object", "argobridge.keep", protectionManager)
	testkit.Equal(t, "the managers of the guards", []string{"argobridge-a-b-c14cddc0", "argobridge-a-b-c14cddc0.kustomization"}, []string{
		(&planner{kind: helmReleaseKind, key: name}).guardManager(), (&planner{kind: kustomizationKind, key: name}).guardManager(),
	})
	testkit.Equal(t, "the fence",
		`{"application":"a/b","argoCluster":"c","suspend":true,"reconcile":"w","prune":"w","undone":true}`,
		jsontree.Canonical(fence{"a/b", "c", &on, &word, &word, true}))
	testkit.Equal(t, "the progress",
		`{"fluxCluster":"f","targetCluster":"t","kustomization":{"Namespace":"a","Name":"b"},`+
			`"helmChart":{"Namespace":"a","Name":"b"},"chartKind":"w","synced":true,"finishing":true}`,
		jsontree.Canonical(progress{"f", "t", name, name, word, true, true}))
}
