package fluxrepo

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/worker"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/resourceset"
)

// nextGenerated returns the objects of the ResourceSets that have been added since the last call.
// find looks up the ConfigMap or Secret that a generated one is a copy of.
func (s *Set) nextGenerated(ctx context.Context, find func(key) *entry) []*entry {
	var providers []*unstructured.Unstructured
	for _, e := range s.providers {
		providers = append(providers, e.object)
	}
	var generated []*entry
	for _, set := range s.unexpanded {
		objects, err := resourceset.Expand(ctx, set.object, providers)
		if err != nil {
			s.reportUnexpanded(set, err)
		}
		for _, object := range objects {
			e := entryOfGenerated(object, set)
			for _, provider := range s.providersOf(set) {
				e.takeDoubts(provider)
			}
			if e.completeGenerated(find) {
				generated = append(generated, e)
			}
		}
	}
	s.unexpanded = nil
	return generated
}

// providersOf returns the providers from which a set may take inputs.
func (s *Set) providersOf(set *entry) []*entry {
	refs := jsontree.Get[[]any](set.object.Object, "spec", "inputsFrom")
	return slices.DeleteFunc(slices.Clone(s.providers), func(provider *entry) bool {
		mayName := func(ref any) bool {
			name := jsontree.Get[string](ref, "name")
			return name == "" || name == provider.key().name
		}
		return provider.key().namespace != set.key().namespace || !slices.ContainsFunc(refs, mayName)
	})
}

func (s *Set) reportUnexpanded(set *entry, cause error) {
	if errors.Is(cause, worker.ErrLimit) {
		s.findings().Fail(finding.NothingChecked, set.at("/spec"), "What this ResourceSet generates is not known: %v.", cause)
		return
	}
	if !strings.Contains(jsontree.Canonical(set.object.Object), "toolkit.fluxcd.io/") {
		return
	}
	reason := cause.Error()
	isConfidential := func(e *entry) bool { return e.origin.Confidential }
	if isConfidential(set) || slices.ContainsFunc(s.providersOf(set), isConfidential) {
		reason = "the cause is withheld, since it may quote a Secret's value"
	}
	s.findings().Warn(finding.NoEquivalent, set.at("/spec"),
		"The Flux objects that this ResourceSet generates are missing here: %s. "+
			"Export them from the cluster, and add them to the input.", reason)
}

func entryOfGenerated(object resourceset.Object, set *entry) *entry {
	e := &entry{object: object.Unstructured, generator: set, origin: set.origin}
	e.origin.Texts, e.origin.Live = []string{object.Text}, false
	e.origin.LineOf = func(string) int { return set.at(object.Field).Line() }
	e.takeDoubts(set)
	e.imageMarks, e.missingVariables = set.imageMarks, slices.Clone(set.missingVariables)
	if parent := set.applier(); parent != nil {
		e.holdIfNotFollowed(parent)
	}
	if resourceset.IsDisabled(set.object) {
		e.findings.Hold(finding.SuspendedParent, e.at(""),
			"%s is suspended, so the cluster may run another state of this release, or none. Check before you sync.",
			set.key().ref())
	}
	return e
}

// takeDoubts passes on all that is doubtful about a template or its input, since a template can put any field anywhere.
func (e *entry) takeDoubts(from *entry) {
	e.origin.Confidential = e.origin.Confidential || from.origin.Confidential
	for _, f := range from.findings {
		f.Field = ""
		e.findings = append(e.findings, f)
	}
}

// completeGenerated does what the operator's annotations ask for, and reports whether the object's content is known.
func (e *entry) completeGenerated(find func(key) *entry) bool {
	const prefix = resourceset.Group + "/"
	if e.key().isRelease() && strings.Contains(jsontree.Canonical(e.object.Object), prefix+"checksumFrom") {
		e.findings.Hold(finding.NoEquivalent, e.at(""),
			"The Flux Operator adds a checksum of other objects to this release, and the Application has none. "+
				"The first sync may restart its Pods, and later changes to those objects will not.")
	}
	annotations := e.object.GetAnnotations()
	namespace, name, isCopy := strings.Cut(annotations[prefix+"copyFrom"], "/")
	if !isCopy || !e.key().holdsData() {
		return annotations[prefix+"convertKubeConfigFrom"] == ""
	}
	original := find(key{e.key().GroupKind, namespace, name})
	if original == nil {
		return false
	}
	for _, field := range []string{"data", "stringData"} {
		delete(e.object.Object, field)
		if data, has := original.object.Object[field]; has {
			e.object.Object[field] = data
		}
	}
	e.findings = append(e.findings, original.findings...)
	e.origin.Confidential = e.origin.Confidential || original.origin.Confidential
	return true
}

// applier returns the Kustomization that applies the object, or the ResourceSet that generates it. It may be nil.
func (e *entry) applier() *kustomization {
	if e.generator != nil {
		return e.generator.applier()
	}
	return e.parent
}
