package bridge_test

import (
	"context"
	"fmt"
	"log"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

// An upgrade that may add a generated field takes two steps.
func ExampleRender_upgrade() {
	ctx, opts := context.Background(), bridge.Options{ChartsDir: sample + "/charts"}
	set, err := fluxrepo.Read(ctx, []string{sample}, fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	convert := func(existing *argov1.Application) *mapping.Release {
		release, err := mapping.Project(ctx, set.Input().HelmReleases[0], set, opts.Options)
		if err != nil {
			log.Fatal(err)
		}
		release.Existing = existing
		if err := bridge.Render(ctx, release, opts); err != nil {
			log.Fatal(err)
		}
		return release
	}

	// This Application stands for one of an earlier version, which generated nothing.
	existing := convert(nil).Application
	existing.Spec.Source.TargetRevision, existing.Spec.IgnoreDifferences = "1.x", nil

	first := convert(existing)
	fmt.Println("new fields:", finding.Has(first.Findings, finding.NewField))
	fmt.Println("automated:", first.Application.Spec.SyncPolicy.IsAutomatedSyncEnabled())

	// Here a controller applies first.Application, syncs it once, and waits for that to succeed.
	opts.NewFieldsWritten = true
	second := convert(first.Application)
	fmt.Println("automated:", second.Application.Spec.SyncPolicy.IsAutomatedSyncEnabled())
	// Output:
	// new fields: true
	// automated: false
	// automated: true
}
