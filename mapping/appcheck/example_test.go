package appcheck_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/finding"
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

func ExampleCheck() {
	report, err := appcheck.Check(context.Background(), []string{"testdata/apps"},
		appcheck.Options{ChartsDir: "../../examples/convert/sample/charts", Offline: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range report.AllFindings() {
		if f.Severity == finding.Error {
			fmt.Println(f.Location(), f.Code, f.Object, f.Field)
		}
	}
	// Output:
	// testdata/apps/shop.yaml:12 missing-rule Deployment retail/shop /spec/template/metadata/annotations/checksum~1secret
	// testdata/apps/shop.yaml:12 missing-rule Secret retail/shop-db /data/password
}
