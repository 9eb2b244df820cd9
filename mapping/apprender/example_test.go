package apprender_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/mapping/apprender"
)

func ExampleRender() {
	environment, err := apprender.NewEnvironment(apprender.Options{
		ArgoVersion: "3.6",
		Sources:     map[string]string{"https://git.example.com/fleet.git": "testdata"},
	})
	if err != nil {
		log.Fatal(err)
	}

	application := &argov1.Application{Name: "till", Spec: argov1.ApplicationSpec{
		Source:      &argov1.ApplicationSource{RepoURL: "https://git.example.com/fleet.git", Path: "shop"},
		Destination: argov1.ApplicationDestination{Namespace: "shop"},
	}}
	result, err := apprender.Render(context.Background(), application, environment)
	if err != nil {
		log.Fatal(err)
	}
	for _, object := range result.Objects {
		fmt.Println(object.GetKind(), object.GetName(), "from", object.Template, "generates", object.Generated)
	}
	// Output: Secret till from shop/templates/secret.yaml generates [/data/password]
}

// A program that renders what others have written starts copies of itself as workers.
func ExampleServeWorker() {
	if slices.Contains(os.Args, "--worker") {
		if apprender.ServeWorker(os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
		return
	}
	workers := ignoregen.NewWorkers(ignoregen.WorkerOptions{Command: []string{os.Args[0], "--worker"}})
	defer workers.Close()
	if _, err := apprender.NewEnvironment(apprender.Options{Workers: workers}); err != nil {
		log.Fatal(err)
	}
}

func ExampleTree() {
	nodes, _, err := apprender.Tree(context.Background(), []string{"testdata"}, apprender.Repository{
		Roots:   []apprender.Root{{Path: "testdata/apps", Set: []string{"stage=prod"}}},
		Offline: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, node := range nodes {
		fmt.Println(node.Application.Name, "from", filepath.ToSlash(node.File))
	}
	// Output: shop-prod from testdata/apps/templates/shop.yaml
}
