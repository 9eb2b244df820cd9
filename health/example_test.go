package health_test

import (
	"context"
	"fmt"
	"log"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/tracking"
)

func ExampleChecker() {
	checker, err := health.NewChecker(health.Options{})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	claim := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": map[string]any{"phase": "Pending"},
	}}
	result := checker.Check(ctx, claim)
	fmt.Println(result.Status, result.Check)
	fmt.Println(checker.Aggregate(ctx, types.NamespacedName{Namespace: "argocd", Name: "db"}, []health.Resource{{Live: claim}}))
	fmt.Println(checker.Describe(ctx, claim).Kind)
	// Output:
	// Progressing built-in
	// Progressing
	// PersistentVolumeClaim
}

func ExampleStatuses() {
	fmt.Println(health.Statuses())
	// Output: [Healthy Suspended Progressing Missing Degraded Unknown]
}

func ExampleStateOf() {
	degraded := application("Synced", health.Degraded, "Succeeded")
	for _, condition := range health.StateOf(degraded).Status(3, nil, time.Now()).Conditions {
		fmt.Println(condition.Type, condition.Status, condition.Reason)
	}
	// Output:
	// Stalled True Degraded
	// Ready False Degraded
	// Released True Synced
}

func ExampleGate() {
	db := application("Synced", health.Healthy, "Succeeded")
	db.Annotations = map[string]string{tracking.LinkAnnotation: "shop/db"}
	fmt.Println(health.Gate("shop", []types.NamespacedName{{Name: "db"}, {Namespace: "infra", Name: "db"}}, []argov1.Application{*db}))
	// Output: [{infra/db The Application does not exist yet}]
}

func ExampleSummarize() {
	items := []health.Item{
		{Name: "shop", Status: health.Degraded, Labels: map[string]string{"harness.io/envRef": "production"}},
		{Name: "blog", Status: health.Healthy},
	}
	inProduction := health.Filter{Labels: []string{"prod"}}
	fmt.Println(health.Summarize(items).Health[health.Degraded], inProduction.Matches(items[0]), inProduction.Matches(items[1]))
	// Output: 1 true false
}
