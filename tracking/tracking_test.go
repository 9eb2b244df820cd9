package tracking_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/internal/testkit"
	"github.com/argobridge/argobridge/tracking"
)

var shop = types.NamespacedName{Namespace: "argocd", Name: "shop"}

func TestStamp(t *testing.T) {
	const role = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: 'a:b', labels: null}"
	const id = "argocd.argoproj.io/tracking-id:%s:rbac.authorization.k8s.io/ClusterRole:dest/a:b"
	long := types.NamespacedName{Namespace: strings.Repeat("n", 62), Name: "x"}
	for _, test := range []struct {
		config      tracking.Config
		application types.NamespacedName
		want        string
	}{
		{tracking.Config{}, shop, "map[] map[" + fmt.Sprintf(id, "shop") + "]"},
		{tracking.Config{InstallationID: "i", Namespace: "other"}, shop, "map[] map[argocd.argoproj.io/installation-id:i " + fmt.Sprintf(id, "argocd_shop") + "]"},
		{tracking.Config{Method: tracking.Label, LabelKey: "k", InstallationID: "i"}, shop, "map[k:shop] map[]"},
		{tracking.Config{Method: tracking.AnnotationAndLabel, LabelKey: "k"}, long, "map[k:" + long.Namespace + "] map[" + fmt.Sprintf(id, long.Namespace+"_x") + "]"},
	} {
		object := testkit.Object(role)
		stamped := testkit.Must(test.config.Stamp(object, test.application, "dest"))
		testkit.Equal(t, "marks", test.want, fmt.Sprint(stamped.GetLabels(), stamped.GetAnnotations()))
		testkit.Equal(t, "the input", testkit.Object(role), object)
		read, _ := test.config.Read(stamped)
		testkit.Equal(t, "read back", test.application, read)
	}
	if _, err := (tracking.Config{Method: tracking.Label}).Stamp(testkit.Object(role), long, ""); err == nil {
		t.Error("a name that does not fit a label was accepted")
	}
}

func TestOwners(t *testing.T) {
	const (
		argo = "argocd.argoproj.io/tracking-id: 'shop:/Service:ns/web'"
		helm = "meta.helm.sh/release-name: rel, meta.helm.sh/release-namespace: ns"
		flux = "labels: {helm.toolkit.fluxcd.io/name: hr, helm.toolkit.fluxcd.io/namespace: fs}"
	)
	for metadata, want := range map[string]string{
		"name: web": "[]", "name: web, annotations: {" + argo + "}": "[Application argocd/shop]", "name: copy, annotations: {" + argo + "}": "[]",
		"name: web, annotations: {argocd.argoproj.io/installation-id: other, " + argo + "}": "[]",
		"annotations: {" + helm + "}":                                                     "[Helm ns/rel]",
		"name: web, annotations: {" + argo + ", " + helm + "}, " + flux:                   "[Application argocd/shop HelmRelease fs/hr]",
		"ownerReferences: [{name: parent}], annotations: {" + helm + "}, " + flux:         "[]",
		"labels: {kustomize.toolkit.fluxcd.io/name: k, app.kubernetes.io/instance: shop}": "[Kustomization k]",
	} {
		object := testkit.Object("apiVersion: v1, kind: Service, metadata: {namespace: ns, " + metadata + "}")
		testkit.Equal(t, metadata, want, fmt.Sprint(tracking.Config{}.Owners(object)))
	}
}

func TestCheckChange(t *testing.T) {
	const selector = ", spec: {selector: {matchLabels: {app.kubernetes.io/instance: release}}}"
	byAnnotation, byLabel := tracking.Config{}, tracking.Config{Method: tracking.Label}
	stamped := func(c tracking.Config, fields string) *unstructured.Unstructured {
		return testkit.Must(c.Stamp(testkit.Object("apiVersion: x/v1, metadata: {name: o}, "+fields), shop, ""))
	}
	check := func(from, to tracking.Config, objects ...*unstructured.Unstructured) (got []string) {
		for _, f := range tracking.CheckChange(from, to, objects) {
			got = append(got, f.Code+" "+f.Object.Kind)
		}
		return got
	}
	both := tracking.Config{Method: tracking.AnnotationAndLabel}
	testkit.Equal(t, "2.x to 3.0", []string{"orphaned A"}, check(byLabel, byAnnotation, stamped(byLabel, "kind: A"), stamped(both, "kind: B")))
	testkit.Equal(t, "to labels", []string{"claimed C", "instance-label Probe", "instance-label ServiceMonitor"}, check(byAnnotation, byLabel,
		testkit.Object("kind: C, metadata: {labels: {app.kubernetes.io/instance: plain-helm}}"),
		stamped(both, "kind: Deployment"+selector), stamped(both, "kind: ServiceMonitor"+selector),
		stamped(both, "kind: Fits"+strings.Replace(selector, "release", "shop", 1)),
		stamped(both, "kind: Probe, spec: {selector: {matchExpressions: [{key: app.kubernetes.io/instance, operator: In, values: [release]}]}}")))
}

// FuzzID checks that an ID which parses prints as it was.
func FuzzID(f *testing.F) {
	for _, seed := range []string{"a:/Secret:ns/s", "ns_a:rbac.authorization.k8s.io/Role:ns/system:x", "a:b:c", ":/:/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id, err := tracking.ParseID(text); err == nil {
			testkit.Equal(t, "printed", text, id.String())
		}
	})
}

// FuzzMarks checks that every valid Application reads back from its marks and its link.
func FuzzMarks(f *testing.F) {
	f.Add("team", "shop", "a:b")
	f.Add("argocd", "a.b", "x")
	f.Fuzz(func(t *testing.T, namespace, name, objectName string) {
		if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 || strings.Contains(objectName, "/") {
			t.Skip()
		}
		want, object := types.NamespacedName{Namespace: namespace, Name: name}, testkit.Object("apiVersion: v1, kind: Secret")
		object.SetName(objectName)
		object.SetAnnotations(map[string]string{tracking.LinkAnnotation: want.String()})
		linked, _ := tracking.Link(object)
		read, _ := tracking.Config{}.Read(testkit.Must(tracking.Config{}.Stamp(object, want, "dest")))
		testkit.Equal(t, "read back", []types.NamespacedName{want, want}, []types.NamespacedName{read, linked})
	})
}
