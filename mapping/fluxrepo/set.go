// Package fluxrepo reads Flux objects from files, or from a repository as Flux
// would build it. It never uses the network.
package fluxrepo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Finding is something to know or fix; see [mapping.Finding].
type Finding = finding.Finding

// Options say how to read.
type Options struct {
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Namespace is for objects that have none. Without it they get "default", and a warning.
	Namespace string
	// Variables are for Flux's post-build substitution. They win over the repository's own.
	Variables map[string]string
	// AllowSecretValues substitutes variables from Secrets. Without it, a release that uses one is blocked.
	AllowSecretValues bool
	// Sources gives a local folder for a Flux source, by its name, "namespace/name" or URL.
	Sources map[string]string
	// Extra are files that a walk reads first. Their objects stand in for the
	// repository's: decrypted Secrets, say, or ConfigMaps that only the cluster has.
	Extra []string
}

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
	Findings []Finding
	// Kustomizations are Flux's, parents before their children.
	Kustomizations []Object
	// Others are the objects that no Application replaces: all but HelmReleases, Flux's own and Argo CD's.
	Others []Object

	opts         Options
	entries      map[key]*entry
	releases     []*entry
	generators   []*entry
	applications []*unstructured.Unstructured
	scanned      []scannedFolder
}

const (
	helmGroup      = "helm.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	generatorGroup = "source.extensions.fluxcd.io"
)

// key leaves out the API version: an object is the same under each.
type key struct {
	schema.GroupKind
	namespace, name string
}

func newKey(group, kind, namespace, name string) key {
	return key{schema.GroupKind{Group: group, Kind: kind}, namespace, name}
}

func keyOf(object *unstructured.Unstructured) key {
	return key{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

func (k key) ref() finding.Object {
	return finding.Object{Kind: k.Kind, Namespace: k.namespace, Name: k.name}
}

func (k key) isRelease() bool       { return k.Group == helmGroup && k.Kind == "HelmRelease" }
func (k key) isKustomization() bool { return k.Group == kustomizeGroup && k.Kind == "Kustomization" }
func (k key) isApplication() bool   { return k.Group == "argoproj.io" && k.Kind == "Application" }
func (k key) holdsData() bool       { return k.Group == "" && (k.Kind == "ConfigMap" || k.Kind == "Secret") }

// matters reports whether a conversion may read the object.
func (k key) matters() bool {
	return k.holdsData() || slices.Contains([]string{helmGroup, sourceGroup, kustomizeGroup, generatorGroup}, k.Group)
}

// entry is an object with its history.
type entry struct {
	object *unstructured.Unstructured
	origin mapping.Origin
	// marked is the object with a marker in the place of each variable that was withheld.
	marked map[string]any
	// standsIn is set if the object came from Options.Extra.
	standsIn bool
}

func (e *entry) report(code string, severity finding.Severity, field, format string, args ...any) {
	e.origin.Findings = append(e.origin.Findings, Finding{Code: code, Severity: severity, Field: field, Message: fmt.Sprintf(format, args...)})
}

func newSet(opts Options) *Set {
	return &Set{opts: opts, entries: map[key]*entry{}}
}

// add files an object, and reports whether it is one that matters and was not there before.
func (s *Set) add(e *entry) bool {
	k := keyOf(e.object)
	if k.isApplication() {
		s.applications = append(s.applications, e.object)
		return false
	}
	if k.matters() && k.namespace == "" {
		k.namespace = cmp.Or(s.opts.Namespace, "default")
		e.object.SetNamespace(k.namespace)
		if s.opts.Namespace == "" && k.isRelease() {
			e.report(finding.DefaultNamespace, finding.Warning, "/metadata/namespace",
				"The HelmRelease has no namespace, so it is taken to be in \"default\". If a Kustomization sets one, convert the repository "+
					"with --entry; otherwise give --namespace. Automated sync is off.")
		}
	}
	for i := range e.origin.Findings {
		e.origin.Findings[i].Object, e.origin.Findings[i].File = k.ref(), e.origin.File
	}
	if first := s.entries[k]; first != nil {
		first.checkDuplicate(e)
		return false
	}
	listed := Object{Kind: k.Kind, Namespace: k.namespace, Name: k.name, File: e.origin.File, Suspended: jsontree.Get[bool](e.object.Object, "spec", "suspend")}
	switch {
	case k.isRelease():
		s.releases = append(s.releases, e)
	case k.isKustomization():
		s.Kustomizations = append(s.Kustomizations, listed)
	case k.Group == sourceGroup:
		e.origin.Folder = s.opts.folderFor(k, jsontree.Get[string](e.object.Object, "spec", "url"))
	case k.Group == generatorGroup:
		s.generators = append(s.generators, e)
	case !e.standsIn && e.object.GetLabels()["argocd.argoproj.io/secret-type"] == "":
		s.Others = append(s.Others, listed)
	}
	if k.matters() {
		s.entries[k] = e
	} else if k.Kind == "ResourceSet" && strings.Contains(canonical(e.object.Object), "toolkit.fluxcd.io/") {
		s.Findings = append(s.Findings, Finding{
			Code: finding.NoEquivalent, Severity: finding.Warning, Object: k.ref(), Field: "/spec", File: e.origin.File,
			Message: "The Flux objects that a ResourceSet generates are missing here. Export them from the cluster, and add them to the input.",
		})
	}
	return k.matters()
}

func (o Options) folderFor(source key, url string) string {
	qualified := source.namespace + "/" + source.name
	return cmp.Or(o.Sources[source.Kind+"/"+qualified], o.Sources[qualified], o.Sources[source.name], o.Sources[url])
}

func (e *entry) checkDuplicate(other *entry) {
	content := func(object *unstructured.Unstructured) map[string]any {
		fields := maps.Clone(object.Object)
		maps.DeleteFunc(fields, func(name string, _ any) bool { return name == "apiVersion" || name == "metadata" || name == "status" })
		return fields
	}
	k, message := keyOf(e.object), ""
	switch {
	case e.standsIn:
		return
	case e.origin.KubeConfig != other.origin.KubeConfig && (k.isRelease() || k.isKustomization()):
		message = "Kustomizations apply the object to more than one cluster, and one conversion has one release of a name. " +
			"Convert what each cluster has by itself, with --dest-name."
	case !reflect.DeepEqual(content(e.object), content(other.object)):
		message = "The object is also in " + other.origin.File + ", with other content. " +
			"Give one of them; for bases and overlays, convert one cluster with --entry."
	default:
		return
	}
	e.origin.Findings = append(e.origin.Findings, Finding{Code: finding.DuplicateObject, Severity: finding.Error, Object: k.ref(), File: e.origin.File, Message: message})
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

// Get copies a Flux object, a ConfigMap or a Secret into an *unstructured.Unstructured
// that has its kind set. Any API version of that kind's group finds it.
func (s *Set) Get(_ context.Context, name client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	target, ok := into.(*unstructured.Unstructured)
	if !ok {
		return fmt.Errorf("a Set fills an *unstructured.Unstructured, not a %T", into)
	}
	k := key{target.GroupVersionKind().GroupKind(), name.Namespace, name.Name}
	e := s.entries[k]
	if e == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: k.Group, Resource: k.Kind}, k.name)
	}
	target.Object = jsontree.Clone(e.object.Object)
	return nil
}

// Origin says how an object of the Set was read.
func (s *Set) Origin(object *unstructured.Unstructured) mapping.Origin {
	if e := s.entries[keyOf(object)]; e != nil {
		return e.origin
	}
	return mapping.Origin{}
}
