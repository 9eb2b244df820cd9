package ignoregen_test

import (
	"context"
	"fmt"
	"log"
	"os"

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

func ExampleFindRemedy() {
	chart, err := loader.LoadFiles([]*loader.BufferedFile{
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: db, version: 1.0.0}")},
		{Name: "values.yaml", Data: []byte("existingSecret: ''")},
		{Name: "templates/all.yaml", Data: []byte(`{{ if not .Values.existingSecret }}
{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: {{ randAlpha 16 | b64enc }} } }
{{ end }}
---
{apiVersion: v1, kind: Pod, metadata: {name: db}, spec: {containers: [{name: db, env: [{name: PASSWORD,
  valueFrom: {secretKeyRef: {name: {{ default "db" .Values.existingSecret }}, key: password} } }] }] } }`)},
	})
	if err != nil {
		log.Fatal(err)
	}
	remedy, err := ignoregen.FindRemedy(context.Background(), chart, ignoregen.ChartOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(remedy.Values, remedy.Secrets[0].Keys, remedy.Remaining)
	// Output:
	// map[existingSecret:db] [password] 0
}

func ExampleNewWorkers() {
	// The program starts itself. The example of ServeWorker has the other side.
	workers := ignoregen.NewWorkers(ignoregen.WorkerOptions{Command: []string{os.Args[0], "worker"}})
	defer workers.Close()

	chart, err := loader.LoadFiles([]*loader.BufferedFile{
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: loop, version: 1.0.0}")},
		{Name: "templates/a.yaml", Data: []byte(`{{ $m := dict }}{{ set $m "self" $m }}`)},
	})
	if err != nil {
		log.Fatal(err)
	}
	_, err = ignoregen.FromChart(context.Background(), chart, ignoregen.ChartOptions{Workers: workers})
	fmt.Println(err)
	// Output:
	// it is past a limit: it recurses without end, as over a map that holds itself
}

func ExampleServeWorker() {
	// This comes first in main, before anything is printed.
	if len(os.Args) == 2 && os.Args[1] == "worker" {
		if err := ignoregen.ServeWorker(os.Stdin, os.Stdout); err != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
	fmt.Println("not a worker")
	// Output:
	// not a worker
}

// This chart generates a password.
func Example() {
	chart, err := loader.Load("../examples/argocd-repository/charts/shop")
	if err != nil {
		log.Fatal(err)
	}
	result, err := ignoregen.FromChart(context.Background(), chart, ignoregen.ChartOptions{ReleaseName: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	for _, rule := range result.Rules {
		fmt.Println(rule.Kind, rule.Name, rule.JSONPointers)
	}
	// Output: Secret shop [/data/password]
}
