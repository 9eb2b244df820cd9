package fetch_test

import (
	"context"
	"fmt"
	"log"

	"github.com/argobridge/argobridge/ignoregen/fetch"
)

func ExampleFetcher_Fetch() {
	fetcher := fetch.New(fetch.Options{})
	result, err := fetcher.Fetch(context.Background(), fetch.Source{Kind: fetch.Local, URL: "../testdata/charts/password"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Chart.Name(), result.Revision)
	// Output: password 1.0.0
}
