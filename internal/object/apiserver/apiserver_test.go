package apiserver_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argobridge/argobridge/internal/object/apiserver"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestUpdate(t *testing.T) {
	const (
		named  = "metadata: {namespace: shop, name: a}, "
		claim  = "apiVersion: v1, kind: PersistentVolumeClaim, " + named + "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}"
		secret = "apiVersion: v1, kind: Secret, " + named + "%s"
		widget = "apiVersion: example.com/v1, kind: Widget, " + named + "spec: {%s}"
		web    = "apiVersion: apps/v1, kind: Deployment, " + named + "spec: {selector: {matchLabels: {%[1]s}}, " +
			"template: {metadata: {labels: {%[1]s}}, spec: {containers: [{name: a, image: a}]}}}"
	)
	crd := testkit.Object(`apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
 spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer, default: 1},
   zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}}}}}}}]}`)
	server := apiserver.New(func(schema.GroupKind) map[string]any { return crd.Object })
	for name, test := range map[string]struct {
		object, before, after string
		isRefused, isChanged  bool
	}{
		"a larger claim":               {object: claim, before: "1Gi", after: "2Gi", isChanged: true},
		"another spelling of its size": {object: claim, before: "1Gi", after: "1024Mi"},
		"a smaller claim":              {object: claim, before: "2Gi", after: "1Gi", isRefused: true},
		"another selector":             {object: web, before: "app: a", after: "app: b", isRefused: true},
		"a default spelled out":        {object: secret, after: "type: Opaque"},
		"another type of Secret":       {object: secret, after: "type: example.com/other", isRefused: true},
		"a CRD's default spelled out":  {object: widget, before: "zone: a", after: "zone: a, size: 1"},
		"a CRD's transition rule":      {object: widget, before: "zone: a", after: "zone: b", isRefused: true},
	} {
		for _, method := range []apiserver.Method{apiserver.ClientSideApply, apiserver.ServerSideApply} {
			earlier := testkit.Object(fmt.Sprintf(test.object, test.before))
			before, _ := server.Create(t.Context(), earlier)
			after, refusals := server.Update(t.Context(), earlier, testkit.Object(fmt.Sprintf(test.object, test.after)), method)
			isChanged := len(refusals) == 0 && len(jsontree.ChangedFields(before.Object, after.Object)) > 0
			testkit.Equal(t, fmt.Sprint(name, " is refused, is changed: ", refusals), []bool{test.isRefused, test.isChanged}, []bool{len(refusals) > 0, isChanged})
		}
	}
}
