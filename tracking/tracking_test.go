package tracking_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/tracking"
)

var shop = types.NamespacedName{Namespace: "argocd", Name: "shop"}

func TestStamp(t *testing.T) {
	const (
		role  = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: 'a:b', labels: null}"
		idKey = "argocd.argoproj.io/tracking-id"
		// roleID is what follows the Application in the role's tracking ID.
		roleID = ":rbac.authorization.k8s.io/ClusterRole:dest/a:b"
	)
	long := types.NamespacedName{Namespace: strings.Repeat("n", 62), Name: "x"}
	for name, test := range map[string]struct {
		config              tracking.Config
		application         types.NamespacedName
		labels, annotations map[string]string
	}{
		"the default": {
			application: shop,
			annotations: map[string]string{idKey: "shop" + roleID},
		},
		"an installation in another namespace": {
			config:      tracking.Config{InstallationID: "i", Namespace: "other"},
			application: shop,
			annotations: map[string]string{idKey: "argocd_shop" + roleID, "argocd.argoproj.io/installation-id": "i"},
		},
		"a label has no installation": {
			config:      tracking.Config{Method: tracking.Label, LabelKey: "k", InstallationID: "i"},
			application: shop,
			labels:      map[string]string{"k": "shop"},
		},
		"a label beside the annotation is cut short": {
			config:      tracking.Config{Method: tracking.AnnotationAndLabel, LabelKey: "k"},
			application: long,
			labels:      map[string]string{"k": long.Namespace},
			annotations: map[string]string{idKey: long.Namespace + "_x" + roleID},
		},
	} {
		t.Run(name, func(t *testing.T) {
			object := testkit.Object(role)
			stamped := testkit.Must(test.config.Stamp(object, test.application, "dest"))
			testkit.Equal(t, "labels", test.labels, stamped.GetLabels())
			testkit.Equal(t, "annotations", test.annotations, stamped.GetAnnotations())
			testkit.Equal(t, "the input", testkit.Object(role), object)
			read, _ := test.config.Read(stamped)
			testkit.Equal(t, "read back", test.application, read)
		})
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
	application := tracking.Owner{Kind: tracking.OwnerApplication, Namespace: "argocd", Name: "shop"}
	for name, test := range map[string]struct {
		metadata string
		want     []tracking.Owner
	}{
		"no marks":                   {metadata: "name: web"},
		"an ID copied from another":  {metadata: "name: copy, annotations: {" + argo + "}"},
		"marks copied from a parent": {metadata: "ownerReferences: [{name: p}], annotations: {" + helm + "}, " + flux},
		"another installation": {
			metadata: "name: web, annotations: {argocd.argoproj.io/installation-id: other, " + argo + "}",
		},
		"Argo CD": {
			metadata: "name: web, annotations: {" + argo + "}",
			want:     []tracking.Owner{application},
		},
		"plain Helm": {
			metadata: "annotations: {" + helm + "}",
			want:     []tracking.Owner{{Kind: tracking.OwnerHelm, Namespace: "ns", Name: "rel"}},
		},
		"half way through a cut-over": {
			metadata: "name: web, annotations: {" + argo + ", " + helm + "}, " + flux,
			want:     []tracking.Owner{application, {Kind: tracking.OwnerHelmRelease, Namespace: "fs", Name: "hr"}},
		},
		"a Kustomization": {
			metadata: "labels: {kustomize.toolkit.fluxcd.io/name: k, app.kubernetes.io/instance: shop}",
			want:     []tracking.Owner{{Kind: tracking.OwnerKustomization, Name: "k"}},
		},
	} {
		object := testkit.Object("apiVersion: v1, kind: Service, metadata: {namespace: ns, " + test.metadata + "}")
		testkit.Equal(t, name, test.want, tracking.Config{}.Owners(object))
	}
}

func TestCheckChange(t *testing.T) {
	const (
		selectsRelease = ", spec: {selector: {matchLabels: {app.kubernetes.io/instance: release}}}"
		selectsShop    = ", spec: {selector: {matchLabels: {app.kubernetes.io/instance: shop}}}"
		expression     = "{key: app.kubernetes.io/instance, operator: In, values: [release]}"
	)
	byAnnotation := tracking.Config{}
	byLabel := tracking.Config{Method: tracking.Label}
	byBoth := tracking.Config{Method: tracking.AnnotationAndLabel}
	stamped := func(c tracking.Config, fields string) *unstructured.Unstructured {
		return testkit.Must(c.Stamp(testkit.Object("apiVersion: x/v1, metadata: {name: o}, "+fields), shop, ""))
	}
	type found struct{ Code, Kind string }
	for name, test := range map[string]struct {
		from, to tracking.Config
		objects  []*unstructured.Unstructured
		want     []found
	}{
		"from Argo CD 2 to 3": {
			from: byLabel, to: byAnnotation,
			objects: []*unstructured.Unstructured{stamped(byLabel, "kind: LabelOnly"), stamped(byBoth, "kind: Both")},
			want:    []found{{"orphaned", "LabelOnly"}},
		},
		"to labels": {
			from: byAnnotation, to: byLabel,
			objects: []*unstructured.Unstructured{
				testkit.Object("kind: Foreign, metadata: {labels: {app.kubernetes.io/instance: plain-helm}}"),
				stamped(byBoth, "kind: Deployment"+selectsRelease),
				stamped(byBoth, "kind: ServiceMonitor"+selectsRelease),
				stamped(byBoth, "kind: StillMatches"+selectsShop),
				stamped(byBoth, "kind: Probe, spec: {selector: {matchExpressions: ["+expression+"]}}"),
			},
			want: []found{{"claimed", "Foreign"}, {"instance-label", "Probe"}, {"instance-label", "ServiceMonitor"}},
		},
	} {
		var got []found
		for _, f := range tracking.CheckChange(test.from, test.to, test.objects) {
			got = append(got, found{f.Code, f.Object.Kind})
		}
		testkit.Equal(t, name, test.want, got)
	}
}

// FuzzID checks that an ID which parses prints as it was.
func FuzzID(f *testing.F) {
	seeds := []string{"a:/Secret:ns/s", "ns_a:rbac.authorization.k8s.io/Role:ns/system:x", "a:b:c", ":/:/"}
	for _, seed := range seeds {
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
		isValid := len(validation.IsDNS1123Label(namespace)) == 0 && len(validation.IsDNS1123Subdomain(name)) == 0
		if !isValid || strings.Contains(objectName, "/") {
			t.Skip()
		}
		want := types.NamespacedName{Namespace: namespace, Name: name}
		object := testkit.Object("apiVersion: v1, kind: Secret")
		object.SetName(objectName)
		object.SetAnnotations(map[string]string{tracking.LinkAnnotation: want.String()})
		linked, _ := tracking.Link(object)
		read, _ := tracking.Config{}.Read(testkit.Must(tracking.Config{}.Stamp(object, want, "dest")))
		testkit.Equal(t, "read from the marks", want, read)
		testkit.Equal(t, "read from the link", want, linked)
	})
}
