package objects_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/objects"
)

const stream = `apiVersion: v1
kind: Service
metadata:
  name: shop
---
kind: [
`

func ExampleRead() {
	set, err := objects.Read(context.Background(), []string{"-"}, objects.Options{Stdin: strings.NewReader(stream)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Objects[0].GetName(), set.Findings[0].Code, set.Findings[0].Line)
	// Output: shop invalid-input 6
}

func ExampleSet_Locate() {
	set, err := objects.Read(context.Background(), []string{"-"}, objects.Options{Stdin: strings.NewReader(stream)})
	if err != nil {
		log.Fatal(err)
	}
	mine := finding.Finding{Code: "short-name", Object: finding.ObjectOf(set.Objects[0]), Field: "/metadata/name"}
	fmt.Println(set.Locate([]finding.Finding{mine})[0].Location())
	// Output: standard input:4
}
