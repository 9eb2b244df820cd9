package fluxrepo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Object names something that was read.
type Object struct {
	Kind, Namespace, Name string
	File                  string
	// Suspended is set if its spec.suspend is.
	Suspended bool
}

// Set is the objects that were read. It is a [mapping.OriginGetter], and safe for concurrent use.
type Set struct {
	// Findings are about files and Kustomizations. What bears on a release is among that release's findings.
	Findings []finding.Finding
	// Kustomizations are Flux's, parents before their children.
	Kustomizations []Object
	// Others are the objects that no Application replaces: all but HelmReleases, Flux's own and Argo CD's.
	Others []Object

	opts    Options
	entries map[key]*entry
	// rest has the objects that only a chart's `lookup` asks for.
	rest         map[key]*entry
	releases     []*entry
	generators   []*entry
	applications []*unstructured.Unstructured
	// unexpanded are the ResourceSets whose objects are still to be added, and providers give them inputs.
	unexpanded, providers []*entry
	// used has each [option] that something has asked for.
	used sync.Map

	// The rest is known only after a walk. walked has the entry directory first, and parents before their children.
	walked  []*kustomization
	scanned []scannedFolder
	// sharing is nil if the repository's other entries were not looked for.
	sharing *sharing
}

func newSet(opts Options) *Set {
	return &Set{opts: opts, entries: map[key]*entry{}, rest: map[key]*entry{}}
}

func (s *Set) findings() *report.List { return (*report.List)(&s.Findings) }

// add files an object, and reports whether it can be looked up and was not there before.
func (s *Set) add(e *entry) bool {
	if e.key().canBeLookedUp() && e.object.GetNamespace() == "" {
		s.giveNamespace(e)
	}
	e.reportImageMarks()
	e.origin.Complete = s.opts.Cluster != nil
	e.publishFindings()
	k := e.key()
	if k.isApplication() {
		s.applications = append(s.applications, e.object)
		return false
	}
	if first := s.entries[k]; first != nil {
		first.checkDuplicate(e)
		return false
	}

	listed := Object{
		Kind: k.Kind, Namespace: k.namespace, Name: k.name, File: e.origin.File,
		Suspended: jsontree.Get[bool](e.object.Object, "spec", "suspend"),
	}
	switch {
	case k.isRelease():
		s.releases = append(s.releases, e)
	case k.isKustomization():
		s.Kustomizations = append(s.Kustomizations, listed)
	case k.Group == sourceGroup:
		e.origin.Folder = s.folderFor(k, jsontree.Get[string](e.object.Object, "spec", "url"))
	case k.Group == generatorGroup:
		s.generators = append(s.generators, e)
	case !e.standsIn && e.object.GetLabels()["argocd.argoproj.io/secret-type"] == "":
		s.Others = append(s.Others, listed)
	}
	switch first := s.rest[k]; {
	case first != nil && first.standsIn:
		return false
	case k.isOperators("ResourceSet"):
		s.unexpanded = append(s.unexpanded, e)
	case k.isOperators("ResourceSetInputProvider"):
		s.providers = append(s.providers, e)
	}
	if k.canBeLookedUp() {
		s.entries[k] = e
	} else {
		s.rest[k] = e
	}
	return k.canBeLookedUp()
}

func (s *Set) giveNamespace(e *entry) {
	e.object.SetNamespace(cmp.Or(s.opts.Namespace, "default"))
	if s.opts.Namespace == "" && e.key().isRelease() {
		e.findings.Hold(finding.DefaultNamespace, e.at("/metadata/namespace"),
			"The HelmRelease has no namespace, so it is taken to be in \"default\". "+
				"If a Kustomization sets one, convert the whole repository; otherwise give the namespace.")
	}
}

// Input returns the HelmReleases in the order they were read, with the Applications among the objects.
// They belong to the Set and must not be changed.
func (s *Set) Input() mapping.Input {
	input := mapping.Input{Applications: slices.Clone(s.applications), Objects: s}
	for _, e := range s.releases {
		input.HelmReleases = append(input.HelmReleases, e.object)
	}
	return input
}

// Get copies an object into an *unstructured.Unstructured that has its kind set.
// Any API version of that kind's group finds it.
func (s *Set) Get(ctx context.Context, name client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	target, ok := into.(*unstructured.Unstructured)
	if !ok {
		return fmt.Errorf("a Set fills an *unstructured.Unstructured, not a %T", into)
	}
	k := key{target.GroupVersionKind().GroupKind(), name.Namespace, name.Name}
	e := s.entries[k]
	if s.opts.Cluster != nil && !s.decides(e) {
		err := s.opts.Cluster.Get(ctx, name, target)
		if e == nil || !apierrors.IsNotFound(err) {
			return err
		}
	}
	// An object without a namespace is found in any, since its kind may have none.
	e = cmp.Or(e, s.rest[k], s.rest[key{GroupKind: k.GroupKind, name: k.name}])
	if e == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: k.Group, Resource: k.Kind}, k.name)
	}
	target.Object = jsontree.Clone(e.object.Object)
	return nil
}

// List copies the objects of a kind into an *unstructured.UnstructuredList that has its kind set. Of the
// options it heeds only the namespace. If [Options].Cluster can list, the answer is the cluster's.
func (s *Set) List(ctx context.Context, into client.ObjectList, opts ...client.ListOption) error {
	target, ok := into.(*unstructured.UnstructuredList)
	if !ok {
		return fmt.Errorf("a Set fills an *unstructured.UnstructuredList, not a %T", into)
	}
	if cluster, canList := s.opts.Cluster.(client.Reader); canList {
		return cluster.List(ctx, into, opts...)
	}
	kind := target.GroupVersionKind().GroupKind()
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	namespace := (&client.ListOptions{}).ApplyOptions(opts).Namespace
	target.Items = nil
	for _, entries := range []map[key]*entry{s.entries, s.rest} {
		for k, e := range entries {
			if k.GroupKind == kind && (namespace == "" || k.namespace == "" || k.namespace == namespace) {
				target.Items = append(target.Items, unstructured.Unstructured{Object: jsontree.Clone(e.object.Object)})
			}
		}
	}
	slices.SortFunc(target.Items, func(a, b unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return nil
}

// Origin says how an object of the Set was read.
func (s *Set) Origin(object *unstructured.Unstructured) mapping.Origin {
	k := keyOf(object)
	e := s.entries[k]
	fromCluster := s.opts.Cluster != nil && (e == nil || object.GetUID() != e.object.GetUID())
	switch {
	case fromCluster:
		return mapping.Origin{
			Complete: true, Folder: s.folderFor(k, jsontree.Get[string](object.Object, "spec", "url")),
		}
	case e == nil:
		return mapping.Origin{}
	}
	return e.origin
}

// Declared returns an object as the files have it, whatever the cluster says, or nil. It also reports whether
// Flux would make the cluster's copy the same. The object belongs to the Set and must not be changed.
func (s *Set) Declared(kind schema.GroupKind, name types.NamespacedName) (_ *unstructured.Unstructured, isFollowed bool) {
	if e := s.entries[key{kind, name.Namespace, name.Name}]; e != nil {
		return e.object, s.decides(e)
	}
	return nil, false
}
