// Command minimal-rules prints the ignore rules that one chart of a Helm repository needs.
// It imports only public packages, and is meant to be copied.
//
//	minimal-rules REPOSITORY_URL CHART
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/ignoregen/fetch"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: minimal-rules REPOSITORY_URL CHART")
	}
	if err := printRules(context.Background(), os.Stdout, os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func printRules(ctx context.Context, out io.Writer, url, chart string) error {
	source := fetch.Source{Kind: fetch.HelmRepository, URL: url, Chart: chart}
	fetched, err := fetch.New(fetch.Options{}).Fetch(ctx, source)
	if errors.Is(err, fetch.ErrUnauthorized) {
		return fmt.Errorf("set source.Credentials for a private repository: %w", err)
	}
	if err != nil {
		return err
	}
	result, err := ignoregen.FromChart(ctx, fetched.Chart, ignoregen.ChartOptions{ReleaseName: chart})
	if err != nil {
		return err
	}
	for _, rule := range result.Rules {
		fmt.Fprintln(out, rule.Kind, rule.Name, rule.JSONPointers, rule.JQPathExpressions)
	}
	for _, f := range result.Findings {
		fmt.Fprintln(out, f)
	}
	return nil
}
