package appcheck_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/finding"
)

func ExampleCheckObjects() {
	application := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": map[string]any{"namespace": "argocd", "name": "shop"},
		"spec": map[string]any{
			"project":     "default",
			"source":      map[string]any{"repoURL": "https://charts.example.com", "chart": "shop", "targetRevision": "1.2.0"},
			"destination": map[string]any{"name": "in-cluster", "namespace": "retail"},
		},
	}}
	opts := appcheck.Options{ChartsDir: "../../examples/convert/sample/charts"}
	report, err := appcheck.CheckObjects(context.Background(), []*unstructured.Unstructured{application}, opts)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range report.AllFindings() {
		if f.Severity == finding.Error {
			fmt.Println(f.Code, f.Object, f.Field)
		}
	}
	// Output:
	// missing-rule Deployment retail/shop /spec/template/metadata/annotations/checksum~1secret
	// missing-rule Secret retail/shop-db /data/password
}
