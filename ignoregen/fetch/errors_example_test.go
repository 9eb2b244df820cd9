package fetch_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/argobridge/argobridge/ignoregen/fetch"
)

// The reason for a failure tells a caller what to ask of the user, whatever the kind of source.
func ExampleFetcher_Fetch_errors() {
	fetcher := fetch.New(fetch.Options{})
	source := fetch.Source{Kind: fetch.Local, URL: "../testdata/charts", Chart: "absent"}

	_, err := fetcher.Fetch(context.Background(), source)
	switch {
	case errors.Is(err, fetch.ErrNotFound):
		fmt.Println("Check the chart's name and version.")
	case errors.Is(err, fetch.ErrUnauthorized):
		fmt.Println("Check the credentials.")
	case errors.Is(err, fetch.ErrLimit):
		fmt.Println("The chart or its repository is too large.")
	case err != nil:
		fmt.Println("Try again later.")
	}
	fmt.Println(err)
	// Output:
	// Check the chart's name and version.
	// fetching ../testdata/charts absent: no such chart: file does not exist
}
