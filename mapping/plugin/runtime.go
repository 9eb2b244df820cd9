package plugin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/internal/flux/access"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/flux/sops"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// walk is the [fluxrepo.Runtime] of one walk. It notes all that the result depends on beside the commit.
type walk struct {
	*request
	// answers has each object that the cluster was asked for, or nil, and seen its digest.
	answers map[question]*unstructured.Unstructured
	seen    map[question]string
	// lifetime is how long the result holds, for the sake of the sources that were fetched and of what has failed.
	lifetime time.Duration
	// fetched and admitted keep the answers for the later passes of the walk.
	fetched  map[string]func() (fs.FS, error)
	admitted map[question]error
	// hasStandIns is set if an encrypted file has got stand-ins for its values.
	hasStandIns bool
}

// question is one read of the cluster.
type question struct {
	Tenant string
	Kind   schema.GroupVersionKind
	Name   types.NamespacedName
}

const (
	// longestLifetime bounds how long a change to a tenant's rights or to a remote base goes unseen.
	longestLifetime = time.Hour
	// retryAfter is the lifetime of a walk in which something has failed.
	retryAfter = 15 * time.Second
)

func (r *request) newWalk() *walk {
	return &walk{
		request: r, answers: map[question]*unstructured.Unstructured{}, seen: map[question]string{}, lifetime: longestLifetime,
		fetched: map[string]func() (fs.FS, error){}, admitted: map[question]error{},
	}
}

// ask also returns a digest of the answer, which leaves out what changes without a change to the content.
func (c *cluster) ask(ctx context.Context, q question) (*unstructured.Unstructured, string, error) {
	object, err := read.One(ctx, c.as(q.Tenant), q.Kind, q.Name)
	if object == nil {
		return nil, "", err
	}
	return object, digestOf(object.GetUID(), object.Object["data"], object.Object["spec"]), nil
}

func digestOf(values ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(jsontree.Canonical(values))))
}

// tenantOf returns the account that a Flux object is read for, as NAMESPACE:NAME, or "".
func (p *Plugin) tenantOf(object *unstructured.Unstructured) string {
	if name := p.config.accounts().TenantOf(object); name != "" {
		return object.GetNamespace() + ":" + name
	}
	return ""
}

// getter reads the cluster as one account.
type getter func(ctx context.Context, kind schema.GroupVersionKind, name types.NamespacedName) (*unstructured.Unstructured, error)

func (get getter) Get(ctx context.Context, name client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind := into.GetObjectKind().GroupVersionKind()
	object, err := get(ctx, kind, name)
	target, isUnstructured := into.(*unstructured.Unstructured)
	if object == nil || !isUnstructured {
		return cmp.Or[error](err, apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, name.Name))
	}
	target.Object = jsontree.Clone(object.Object)
	return nil
}

func (w *walk) Cluster(kustomization *unstructured.Unstructured) mapping.Getter {
	if w.cluster == nil {
		return nil
	}
	return getter(func(ctx context.Context, kind schema.GroupVersionKind, name types.NamespacedName) (*unstructured.Unstructured, error) {
		q := question{w.tenantOf(kustomization), kind, name}
		answer, isKnown := w.answers[q]
		if !isKnown {
			object, digest, err := w.cluster.ask(ctx, q)
			if err != nil {
				w.lifetime = retryAfter
				return nil, err
			}
			answer, w.answers[q], w.seen[q] = object, object, digest
		}
		return answer, nil
	})
}

func (w *walk) IsOwn(source *unstructured.Unstructured) bool {
	ref := jsontree.Get[map[string]any](source.Object, "spec", "ref")
	text := func(key string) string { return jsontree.Get[string](ref, key) }
	revision := cmp.Or(text("commit"), text("name"), text("semver"), text("tag"), text("branch"), "master")
	return w.config.isOwn(jsontree.Get[string](source.Object, "spec", "url"), revision)
}

func (w *walk) Open(ctx context.Context, source *unstructured.Unstructured, objects mapping.Getter) (fs.FS, error) {
	if kind := source.GetKind(); kind != sourcev1.GitRepositoryKind && kind != sourcev1.OCIRepositoryKind {
		return nil, errors.New("the plugin reads only Git repositories and OCI artifacts")
	}
	store := &fluxobject.Store{Objects: objects}
	object := fluxobject.Object{Unstructured: source, Origin: fluxobject.Origin{Complete: w.cluster != nil}}
	whole, err := helmrelease.ReadWholeSource(ctx, object, store, w.settings)
	if err = cmp.Or(err, failure(whole.Findings)); err != nil {
		return nil, err
	}
	own := w.application.Spec.Source
	if isSameRepository(whole.Source.RepoURL, own.RepoURL) && whole.Source.TargetRevision == own.TargetRevision {
		return w.revision.Files, nil
	}

	from := sourceOf(whole.Chart)
	key := digestOf(from, whole.Chart.Credentials)
	if w.fetched[key] == nil {
		w.fetched[key] = sync.OnceValues(func() (fs.FS, error) { return w.fetch(ctx, from, intervalOf(source)) })
	}
	return w.fetched[key]()
}

func (w *walk) fetch(ctx context.Context, from fetch.Source, interval time.Duration) (fs.FS, error) {
	if w.opts.Offline {
		return nil, errors.New("the network is switched off; give a local copy of it")
	}
	files, _, err := w.renderer.Fetcher.Checkout(ctx, from)
	if w.lifetime = min(w.lifetime, interval); err != nil {
		w.lifetime = retryAfter
	}
	return files, err
}

// sourceOf returns where a chart or a whole source is, with the credentials that Flux has for it.
func sourceOf(c *helmrelease.Chart) fetch.Source {
	source := fetch.Source{Kind: fetch.Kind(c.Kind), URL: c.URL, Chart: c.Name, Version: c.Version, PlainHTTP: c.PlainHTTP}
	source.Credentials = access.Credentials(c.Credentials)
	source.Credentials.PassToOtherHosts = c.PassCredentials
	return source
}

// intervalOf returns the shortest at which Flux looks at an object or its chart, but at least a minute.
func intervalOf(object *unstructured.Unstructured) time.Duration {
	shortest := longestLifetime
	for _, field := range []string{"/spec/interval", "/spec/chart/spec/interval"} {
		if interval, err := time.ParseDuration(fmt.Sprint(jsontree.At(object.Object, field))); err == nil {
			shortest = min(shortest, max(interval, time.Minute))
		}
	}
	return shortest
}

func (w *walk) Decrypt(ctx context.Context, name string, content []byte, keys map[string][]byte) ([]byte, error) {
	if w.cluster == nil && keys == nil {
		w.hasStandIns = true
		return sops.StandIn(name, content)
	}
	return sops.Decrypt(ctx, name, content, keys)
}

// Admit keeps a tenant from declaring a release, a source or values where it could not have created them under Flux.
func (w *walk) Admit(ctx context.Context, kustomization, object *unstructured.Unstructured) error {
	q := question{w.tenantOf(kustomization), object.GroupVersionKind(), types.NamespacedName{Namespace: object.GetNamespace()}}
	if _, isKnown := w.admitted[q]; isKnown || q.Tenant == "" || w.cluster == nil {
		return w.admitted[q]
	}
	isAllowed, err := w.cluster.mayCreate(ctx, q.Tenant, q.Kind, q.Name.Namespace)
	if w.admitted[q] = nil; !isAllowed {
		w.lifetime = retryAfter
		w.admitted[q] = cmp.Or(err, fmt.Errorf("the service account %s may not create a %s in %s", q.Tenant, q.Kind.Kind, q.Name.Namespace))
	}
	return w.admitted[q]
}
