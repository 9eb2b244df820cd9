package fluxrepo

import (
	"context"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Read reads files, directories and, for "-", standard input, each object as it
// stands. It unpacks Lists and skips YAML that is no Kubernetes object.
// A document that does not parse is a finding; a path that cannot be read is an error.
func Read(ctx context.Context, paths []string, opts Options) (*Set, error) {
	entries, findings, err := readEntries(ctx, paths, opts)
	if err != nil {
		return nil, err
	}
	set := newSet(opts)
	for _, e := range entries {
		set.substituteIfGiven(e)
		set.add(e)
	}
	// A ResourceSet may generate another.
	for range maxPasses {
		for _, e := range set.nextGenerated(ctx, func(k key) *entry { return set.entries[k] }) {
			// An export from a cluster has the object itself, with all that the cluster has added.
			if set.entries[e.key()] == nil {
				set.substituteIfGiven(e)
				set.add(e)
			}
		}
	}
	set.Findings = finding.Sorted(append(set.Findings, findings...))
	if err := set.addStatus(ctx); err != nil {
		return nil, err
	}
	return set, nil
}

// substituteIfGiven puts the options' variables into an object that no Kustomization has built.
func (s *Set) substituteIfGiven(e *entry) {
	// An object that has been in a cluster has a UID, and Flux has already substituted its variables.
	isLive := e.object.GetUID() != "" || e.generator != nil && e.generator.object.GetUID() != ""
	if e.key().canBeLookedUp() && !isLive {
		s.substituteGiven(e)
	}
}

// mentionsFlux matches a document that a conversion would miss.
var mentionsFlux = regexp.MustCompile(`toolkit\.fluxcd\.io|kind"?:\s*"?(?:HelmRelease|ConfigMap|Secret|Application)\b`)

func readEntries(ctx context.Context, paths []string, opts Options) ([]*entry, report.List, error) {
	if err := opts.validate(); err != nil {
		return nil, nil, err
	}
	files, err := input.ReadFiles(paths, opts.Stdin, input.Filter{Keep: input.MayBeObjects})
	if err != nil {
		return nil, nil, err
	}
	objects, broken, err := input.Parse(ctx, files, input.Options{Wanted: mentionsFlux})
	if err != nil {
		return nil, nil, err
	}
	for _, object := range opts.Objects {
		copied := &unstructured.Unstructured{Object: jsontree.Clone(object.Object)}
		objects = append(objects, input.Object{Unstructured: copied})
	}

	var entries []*entry
	findings := report.List(broken)
	for _, object := range objects {
		inHelmGroup := strings.HasPrefix(object.GetAPIVersion(), helmGroup+"/")
		switch {
		case inHelmGroup != (object.GetKind() == "HelmRelease"):
			findings.Fail(finding.InvalidInput, report.File(object.File, object.Lines.Line("")),
				"A document is skipped: a HelmRelease needs kind HelmRelease and apiVersion %s/v2.", helmGroup)
		case inHelmGroup || object.IsComplete() && object.Object["metadata"] != nil:
			entries = append(entries, entryOfFile(object))
		}
	}
	return entries, findings, nil
}

func entryOfFile(object input.Object) *entry {
	e := newEntry(yamlstream.Document{Value: object.Object, Ambiguous: object.Ambiguous, Lines: object.Lines},
		object.File)
	e.origin.Texts, e.imageMarks = []string{object.Text}, imageMarksIn(object.Text)
	e.origin.Live = jsontree.Get[any](e.object.Object, "status", "conditions") != nil
	return e
}
