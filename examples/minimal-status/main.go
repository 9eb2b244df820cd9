// Command minimal-status prints the health and the owners of the objects in some files, as Argo CD sees them.
// It imports only public packages, and is meant to be copied.
//
//	kubectl get deployments -A -o yaml | minimal-status -
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/mapping/objects"
	"github.com/argobridge/argobridge/tracking"
)

func main() {
	if err := printStatus(context.Background(), os.Stdout, os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func printStatus(ctx context.Context, out io.Writer, paths []string) error {
	set, err := objects.Read(ctx, paths, objects.Options{Stdin: os.Stdin})
	if err != nil {
		return err
	}
	checker, err := health.NewChecker(health.Options{})
	if err != nil {
		return err
	}
	// The zero value is the tracking method of a default Argo CD 3.
	var marks tracking.Config
	for _, object := range set.Objects {
		fmt.Fprintln(out, object.GetKind(), object.GetName(), checker.Check(ctx, object).Status, marks.Owners(object))
	}
	for _, f := range set.Findings {
		fmt.Fprintln(out, f)
	}
	return nil
}
