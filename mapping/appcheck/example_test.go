package appcheck_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/objects"
)

func ExampleTraps() {
	const application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  destination: {name: prod}
  ignoreDifferences:
  - {kind: Secret, jsonPointers: [data/password]}
`
	set, err := objects.Read(context.Background(), []string{"-"},
		objects.Options{Stdin: strings.NewReader(application)})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range set.Locate(appcheck.Traps(set.Objects, set.Objects)) {
		fmt.Println(f.Line, f.Code)
	}
	// Output:
	// 7 invalid-rule
	// 4 rules-not-respected
}
