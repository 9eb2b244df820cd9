package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestParse(t *testing.T) {
	for stream, want := range map[string]string{
		"{kind: Service, apiVersion: v1, metadata: {name: a}}\n---\n# only a comment":                    "Service shop/a",
		"{kind: Namespace, apiVersion: v1, metadata: {name: a, namespace: other}}":                       "Namespace a",
		"{kind: List, items: [{kind: List, items: [{kind: Pod, apiVersion: v1, metadata: {name: a}}]}]}": "Pod shop/a",
		"{kind: RoleList, items: null}": "",
		"{kind: Queue, apiVersion: x.io/v1, metadata: {name: a, namespace: own}, items: null, spec: {a: 1}}": "Queue own/a",
	} {
		got := ""
		for _, object := range testkit.Must(NewParser("shop").Parse("t", stream)) {
			got += object.Ref().String()
		}
		testkit.Equal(t, stream, want, got)
	}
}

func TestRole(t *testing.T) {
	for annotations, want := range map[string]Role{
		"":                                   Resource,
		"helm.sh/hook: crd-install":          Resource,
		"helm.sh/hook: 'test, post-upgrade'": SyncHook,
		"helm.sh/hook: pre-delete":           IdleHook,
		"argocd.argoproj.io/hook: Skip, helm.sh/hook: pre-install": IdleHook,
		"argocd.argoproj.io/hook: SyncFail, helm.sh/hook: test":    SyncHook,
	} {
		testkit.Equal(t, annotations, want, New(testkit.Object("metadata: {annotations: {"+annotations+"}}").Object, "", "").Role())
	}
}

func TestNeedsServerSideApply(t *testing.T) {
	// Client-side apply keeps a copy in an annotation, of which an object may have 256 KiB.
	for size, want := range map[int]bool{200 << 10: false, 256 << 10: true} {
		object := testkit.Object("apiVersion: v1, kind: ConfigMap, data: {a: " + strings.Repeat("x", size) + "}")
		testkit.Equal(t, fmt.Sprint(size), want, New(object.Object, "", "").NeedsServerSideApply())
	}
}
