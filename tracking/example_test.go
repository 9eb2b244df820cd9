package tracking_test

import (
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/tracking"
)

func service() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Service",
		"metadata": map[string]any{"namespace": "retail", "name": "web", "labels": map[string]any{"app.kubernetes.io/instance": "shop"}},
	}}
}

func ExampleConfig() {
	config, err := tracking.ConfigFrom("argocd", map[string]string{"application.resourceTrackingMethod": "annotation"})
	if err != nil {
		log.Fatal(err)
	}
	stamped, err := config.Stamp(service(), types.NamespacedName{Namespace: "team", Name: "shop"}, "retail")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(stamped.GetAnnotations(), config.Owners(stamped))
	// Output: map[argocd.argoproj.io/tracking-id:team_shop:/Service:retail/web] [Application team/shop]
}

func ExampleParseID() {
	id, err := tracking.ParseID("shop:apps/Deployment:retail/web")
	fmt.Println(id.Instance, id.Kind, id.Name, err)
	// Output: shop Deployment web <nil>
}

func ExampleCheckChange() {
	findings := tracking.CheckChange(tracking.Config{Method: tracking.Label}, tracking.Config{Method: tracking.Annotation},
		[]*unstructured.Unstructured{service()})
	fmt.Println(findings[0].Code, findings[0].Object)
	// Output: orphaned Service retail/web
}

func ExampleLink() {
	application := &unstructured.Unstructured{}
	application.SetAnnotations(map[string]string{tracking.LinkAnnotation: "retail/shop"})
	fmt.Println(tracking.Link(application))
	// Output: retail/shop true
}

func ExampleConfig_Instance() {
	fmt.Println(tracking.Config{Namespace: "argocd"}.Instance(types.NamespacedName{Namespace: "team", Name: "shop"}))
	// Output: team_shop
}

func ExampleConfig_CheckOwners() {
	halfMoved := service()
	halfMoved.SetLabels(map[string]string{"helm.toolkit.fluxcd.io/name": "shop", "helm.toolkit.fluxcd.io/namespace": "retail"})
	halfMoved.SetAnnotations(map[string]string{"argocd.argoproj.io/tracking-id": "shop:/Service:retail/web"})
	fmt.Println(tracking.Config{Method: tracking.Annotation}.CheckOwners([]*unstructured.Unstructured{halfMoved})[0].Code)
	// Output: shared-ownership
}

func ExampleConfig_CheckSelectors() {
	monitor := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor",
		"spec": map[string]any{"selector": map[string]any{"matchLabels": map[string]any{"app.kubernetes.io/instance": "shop"}}},
	}}
	findings := tracking.Config{Method: tracking.Label}.CheckSelectors(types.NamespacedName{Name: "retail-shop"}, []*unstructured.Unstructured{service(), monitor})
	fmt.Println(findings[0].Code, findings[0].Object.Kind)
	// Output: instance-label ServiceMonitor
}
