// Package testkit holds what the tests of several packages share. It imports
// neither Argo CD nor Flux, so that the light packages may use it.
package testkit

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
)

var update = flag.Bool("update", false, "rewrite golden files")

// Must returns value, and panics on an error. It is for steps that set a test up.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check panics on an error. It is for steps that set a test up.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Equal fails the test unless got equals want. Empty and nil slices and maps are equal.
func Equal[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Golden compares got with a file, which the flag -update rewrites.
func Golden(t testing.TB, path, got string) {
	t.Helper()
	if *update {
		Write(filepath.Dir(path), map[string]string{filepath.Base(path): got})
	}
	Equal(t, path+" (rewrite it with -update)", string(Must(os.ReadFile(path))), got)
}

// Folder writes files, by their slash-separated path, to a temporary directory.
func Folder(t testing.TB, files map[string]string) string {
	t.Helper()
	return Write(t.TempDir(), files)
}

// Write writes files under dir, and returns dir.
func Write(dir string, files map[string]string) string {
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		Check(os.MkdirAll(filepath.Dir(path), 0o750))
		Check(os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

// Codes returns the distinct codes of the errors, each as "error:CODE", and then those of the warnings.
func Codes(findings []finding.Finding) []string {
	var ofErrors, ofWarnings []string
	for _, f := range findings {
		switch f.Severity {
		case finding.Error:
			ofErrors = append(ofErrors, "error:"+f.Code)
		case finding.Warning:
			ofWarnings = append(ofWarnings, f.Code)
		case finding.Info:
		}
	}
	slices.Sort(ofErrors)
	slices.Sort(ofWarnings)
	return slices.Compact(append(ofErrors, ofWarnings...))
}

// Object parses the inside of a YAML flow map.
func Object(fields string) *unstructured.Unstructured {
	documents := Must(yamlstream.Chunk{Text: "{" + fields + "}"}.Decode())
	return &unstructured.Unstructured{Object: jsontree.Get[map[string]any](documents[0].Value)}
}

// AliasBomb returns two lines of YAML, of 180 KB, that expand to 2 GB.
func AliasBomb() string {
	return "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a, ", 20_000) + "]\n"
}
