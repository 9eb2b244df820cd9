package appdiff_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/mapping/appdiff"
)

// This change turns the claim of a chart off, in an Application that prunes.
func ExampleDiff() {
	checkout, err := os.MkdirTemp("", "example")
	if err == nil {
		err = os.CopyFS(checkout, os.DirFS("../../examples/argocd-repository"))
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(checkout) //nolint:errcheck // It is a temporary directory.
	chartserver.NewGit(checkout).Commit(nil)
	if err := os.WriteFile(filepath.Join(checkout, "values/shop.yaml"), []byte("persistence: false"), 0o600); err != nil {
		log.Fatal(err)
	}

	opts := appdiff.Options{Base: "HEAD", Sources: map[string]string{"https://git.example.com/shop.git": checkout}}
	report, err := appdiff.Diff(context.Background(), []string{checkout}, opts)
	if err != nil {
		log.Fatal(err)
	}
	for _, object := range report.Applications[0].Objects {
		fmt.Println(object.Change, object.Kind, object.Name)
	}
	fmt.Println(report.AllFindings()[0].Code)
	// Output:
	// deleted PersistentVolumeClaim shop-data
	// changed Secret shop
	// data-loss
}
