package harness_test

import (
	"fmt"
	"log"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/mapping/harness"
)

func ExampleCheck() {
	application := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "spec": map[string]any{"project": "retail"},
	}}
	application.SetLabels(map[string]string{"harness.io/serviceRef": "shop", "harness.io/envRef": "eu-prod"})
	mapping, err := harness.ParseMapping("retail=commerce/web")
	if err != nil {
		log.Fatal(err)
	}
	result, err := harness.Check([]*unstructured.Unstructured{application}, harness.Options{Mappings: []harness.Mapping{mapping}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Plan.Services, result.Findings[0].Code, result.Findings[0].Field)
	fmt.Println(strings.Contains(result.Plan.Terraform(), `"commerce"`))
	// Output:
	// [{commerce web shop false}] invalid-label /metadata/labels/harness.io~1envRef
	// true
}

func ExampleFix() {
	fixed, err := harness.Fix([]byte("{kind: Application, metadata: {labels: {harness.io/envRef: eu-prod}}} # stays"), harness.FixOptions{})
	fmt.Println(string(fixed), err)
	// Output: {kind: Application, metadata: {labels: {harness.io/envRef: eu_prod}}} # stays <nil>
}

func ExampleSupportOf() {
	fmt.Println(harness.SupportOf("0.122.0", "3.4.3"))
	// Output: same-minor
}

func ExampleFix_addService() {
	manifests := []byte("{kind: Application, metadata: {name: web-shop}}")
	fixed, err := harness.Fix(manifests, harness.FixOptions{AddService: true})
	fmt.Println(string(fixed), err)
	// Output: {kind: Application, metadata: {name: web-shop, labels: {harness.io/serviceRef: web_shop}}} <nil>
}

func ExamplePlan_CopyManifests() {
	plan := harness.Plan{Copies: []harness.RepositoryCopy{{
		Namespace: "argocd",
		Name:      "charts-retail",
		Original:  "charts",
		Settings:  map[string]string{"name": "charts", "project": "retail", "url": "https://charts.example.com"},
		Withheld:  []string{"password"},
	}}}
	_, secretData, _ := strings.Cut(plan.CopyManifests(), "stringData:\n")
	fmt.Print(strings.ReplaceAll(secretData, "  ", ""))
	// Output:
	// name: charts
	// password:
	// - replace this list by the value in charts
	// project: retail
	// url: https://charts.example.com
}
