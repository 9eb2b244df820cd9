package mapping_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

func sample() mapping.Input {
	set, err := fluxrepo.Read(context.Background(), []string{"../examples/convert/sample/releases.yaml"}, fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return set.Input()
}

func ExampleProject() {
	input := sample()
	release, err := mapping.Project(context.Background(), input.HelmReleases[0], input.Objects, mapping.Options{Project: "retail"})
	if err != nil {
		log.Fatal(err)
	}
	spec := release.Application.Spec
	fmt.Println(spec.Project, spec.Source.RepoURL, spec.Source.Chart, spec.Source.TargetRevision)
	fmt.Println(release.Findings[0].Code, spec.SyncPolicy.IsAutomatedSyncEnabled())
	// Output:
	// retail https://charts.example.com shop 1.2.0
	// not-rendered false
}

func ExampleProjectAll() {
	releases, err := mapping.ProjectAll(context.Background(), sample(), mapping.Options{QualifyNames: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(releases[0].Application.Name)
	// Output: retail-shop
}

func ExampleRelease_Attach() {
	releases, err := mapping.ProjectAll(context.Background(), sample(), mapping.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("automated before:", releases[0].Application.Spec.SyncPolicy.IsAutomatedSyncEnabled())
	// The caller has rendered releases[0].Chart by its own means, and found that it needs no rule.
	releases[0].Attach(mapping.Rendered{})
	fmt.Println("automated after:", releases[0].Application.Spec.SyncPolicy.IsAutomatedSyncEnabled())
	// Output:
	// automated before: false
	// automated after: true
}

func ExampleRoot() {
	root, err := mapping.Root("cluster", mapping.Options{Git: mapping.GitLocation{URL: "https://git.example.com/fleet", Path: "argocd"}})
	if err != nil {
		log.Fatal(err)
	}
	manifest, err := mapping.Manifest(root)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(root.Spec.Source.Path, manifest.GetFinalizers(), manifest.Object["status"])
	// Output: argocd/applications [] <nil>
}

// patched is the sample with a label for every object, which takes a wrapper.
func patched() *mapping.Release {
	input := sample()
	helmRelease := input.HelmReleases[0].DeepCopy()
	if err := unstructured.SetNestedField(helmRelease.Object, "retail", "spec", "commonMetadata", "labels", "team"); err != nil {
		log.Fatal(err)
	}
	release, err := mapping.Project(context.Background(), helmRelease, input.Objects, mapping.Options{Git: mapping.GitLocation{URL: "https://git.example.com/fleet"}})
	if err != nil {
		log.Fatal(err)
	}
	return release
}

func ExampleRelease_PostRender() {
	objects, err := patched().PostRender([]*unstructured.Unstructured{{Object: map[string]any{
		"apiVersion": "v1", "kind": "Service", "metadata": map[string]any{"name": "shop"},
	}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(objects[0].GetLabels())
	// Output: map[team:retail]
}

func ExampleArgoCDConfig() {
	fmt.Println(mapping.ArgoCDConfig([]*mapping.Release{patched()}))
	// Output: map[kustomize.buildOptions:--enable-helm]
}
