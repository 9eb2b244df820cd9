package cutover_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

func ExampleMigration_Write() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "argocd")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	set, err := fluxrepo.Read(ctx, []string{"../../examples/convert/sample"}, fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	input := set.Input()
	if input.Applications, err = cutover.Applications(ctx, dir); err != nil {
		log.Fatal(err)
	}
	releases, err := mapping.ProjectAll(ctx, input, mapping.Options{Sync: mapping.SyncAdopt})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := (cutover.Migration{Releases: releases, Source: set}).Write(ctx, dir); err != nil {
		log.Fatal(err)
	}
	fmt.Println(fs.Glob(os.DirFS(dir), "*"))
	// Output: [PLAN.md applications github-workflow.yaml kustomization.yaml] <nil>
}

func ExampleMigration_Supporting() {
	root, err := mapping.Root("prod", mapping.Options{Git: mapping.GitLocation{URL: "https://git.example.com/fleet"}})
	if err != nil {
		log.Fatal(err)
	}
	objects, err := cutover.Migration{Root: root}.Supporting()
	fmt.Println(objects[0].GetKind(), objects[0].GetName(), err)
	// Output: Application prod <nil>
}
