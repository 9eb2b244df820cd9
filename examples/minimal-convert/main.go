// Command minimal-convert converts the HelmReleases in some files into an output directory.
// It imports only public packages, and is meant to be copied.
//
//	minimal-convert OUT_DIR PATH...
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: minimal-convert OUT_DIR PATH...")
	}
	findings, err := convert(context.Background(), os.Args[1], os.Args[2:])
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Println(f)
	}
	if finding.HasError(findings) {
		os.Exit(1)
	}
}

func convert(ctx context.Context, dir string, paths []string) ([]finding.Finding, error) {
	source, err := fluxrepo.Read(ctx, paths, fluxrepo.Options{})
	if err != nil {
		return nil, err
	}
	opts := cutover.Options{Dir: dir,
		Sync: mapping.SyncAdopt}
	migration, err := cutover.Convert(ctx, source, opts)
	if err != nil {
		return nil, err
	}

	findings := source.Findings
	for _, release := range migration.Releases {
		// A finding of your own counts like any other. This one keeps automated sync off.
		if release.Namespace == "kube-system" {
			release.Add(finding.Finding{
				Code:     "system-namespace",
				Severity: finding.Warning,
				Effect:   finding.Holds,
				Object:   finding.Object{Kind: "HelmRelease", Namespace: release.Namespace, Name: release.Name},
				Message:  "We sync what is in kube-system by hand.",
			})
		}
		findings = append(findings, release.Findings...)
	}
	written, err := migration.Write(ctx, dir)
	return append(findings, written...), err
}
