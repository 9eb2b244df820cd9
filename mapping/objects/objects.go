// Package objects reads Kubernetes objects from files, as the programs do.
//
// It takes files as people save them: YAML or JSON, UTF-8 or UTF-16, as a
// stream of documents, as a List from kubectl, or as the JSON that a conversion
// prints. In a directory it reads the .yaml, .yml and .json files, follows links,
// and skips directories whose name starts with a dot.
//
// A document that does not parse is a finding, and the others are still read.
// The finding is an error if the file was named or the document looks like an
// object, and an info for Helm templates and other tools' files.
//
// The objects suit packages health, tracking, appcheck and harness. Flux's own
// objects are better read with package fluxrepo, which follows Flux where it
// reads YAML differently from kubectl.
package objects

import (
	"context"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Options say how to read.
type Options struct {
	// Stdin is what the path "-" reads.
	Stdin io.Reader
}

// Set is what was read.
type Set struct {
	// Objects are in the order of the input.
	Objects []*unstructured.Unstructured
	// Findings are about the documents that could not be read.
	Findings []finding.Finding

	found []input.Object
}

// Read reads files, directories and, for "-", standard input. A path that cannot be read is an error.
func Read(ctx context.Context, paths []string, opts Options) (*Set, error) {
	files, err := input.ReadFiles(paths, opts.Stdin, input.Filter{Keep: input.MayBeObjects})
	if err != nil {
		return nil, err
	}
	found, findings, err := input.Parse(ctx, files, input.AsKubectl())
	if err != nil {
		return nil, err
	}
	return &Set{Objects: input.Unstructured(found), Findings: finding.Sorted(findings), found: found}, nil
}

// Locate returns the findings, sorted, each with the file and the line of its object and field.
func (s *Set) Locate(findings []finding.Finding) []finding.Finding {
	located := slices.Clone(findings)
	input.Locate(located, s.found)
	return finding.Sorted(located)
}
