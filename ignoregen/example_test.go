package ignoregen_test

import (
	"context"
	"fmt"
	"log"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/argobridge/argobridge/ignoregen"
)

func ExampleFromChart() {
	chart, err := loader.Load("testdata/charts/password")
	if err != nil {
		log.Fatal(err)
	}
	result, err := ignoregen.FromChart(context.Background(), chart, ignoregen.ChartOptions{ReleaseName: "db", Namespace: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	for _, rule := range result.Rules {
		fmt.Println(rule.Kind, rule.Name, rule.JSONPointers)
	}
	fmt.Println(result.Findings[0].Code)
	// Output:
	// Secret db [/data/password]
	// StatefulSet db [/spec/template/metadata/annotations/checksum~1secret]
	// frozen-checksum
}

func ExampleFromManifests() {
	render := func(id string) []byte {
		return []byte(`{apiVersion: v1, kind: Pod, metadata: {name: agent},
  spec: {containers: [{name: main, env: [{name: ID, value: ` + id + `}]}]}}`)
	}
	result, err := ignoregen.FromManifests(context.Background(), [][]byte{render("a1"), render("b2")}, ignoregen.ManifestOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Rules[0].JQPathExpressions[0])
	// Output:
	// .spec.containers[]? | select(.name == "main") | .env[]? | select(.name == "ID") | .value
}
