package ignoregen_test

import (
	"context"
	"fmt"
	"log"

	"github.com/argobridge/argobridge/ignoregen"
)

// Under server-side apply, a rule can keep a value that is live and still let a sync write one that is not.
func ExampleFromManifests_serverSideApply() {
	renders := [][]byte{
		[]byte("{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: b25l}}"),
		[]byte("{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: dHdv}}"),
	}
	opts := ignoregen.ManifestOptions{ServerSideApply: true}
	result, err := ignoregen.FromManifests(context.Background(), renders, opts)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Rules[0].JQPathExpressions[0])
	fmt.Println("needs a server-side diff:", result.ServerSideDiff)
	// Output:
	// select(.metadata.uid != null) | .data.password
	// needs a server-side diff: true
}
