package bridge

import (
	"context"
	"encoding/base64"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
)

// sharedObjects lets the releases take turns at a Getter, which need not be safe for concurrent use.
type sharedObjects struct {
	turn   sync.Mutex
	getter mapping.Getter
}

// share returns nil for nil.
func share(getter mapping.Getter) *sharedObjects {
	if getter == nil {
		return nil
	}
	return &sharedObjects{getter: getter}
}

// surroundings are the objects that a render may ask for. Each may be nil.
type surroundings struct {
	// sources have the logins for subcharts, and lookups answer the chart's `lookup`.
	sources, lookups *sharedObjects
}

// surroundingsOf takes the objects that the releases were projected from or, without them, those of the options.
func surroundingsOf(objects mapping.Getter, opts Options) surroundings {
	if objects != nil {
		shared := share(objects)
		return surroundings{sources: shared, lookups: shared}
	}
	return surroundings{sources: share(opts.HelmRepositories), lookups: share(opts.LookupObjects)}
}

// chartLookups answers the lookups of one chart, and notes those that were refused.
type chartLookups struct {
	objects *sharedObjects
	refused sync.Map
}

func (l *chartLookups) answer(ctx context.Context, query render.Query) ([]map[string]any, error) {
	found, err := l.objects.lookup(ctx, query)
	if apierrors.IsForbidden(err) {
		l.refused.Store(query.Kind, true)
		return nil, nil
	}
	return found, err
}

// findings hold a release whose chart may have read, under Flux, what could not be read here.
func (l *chartLookups) findings(release *mapping.Release) report.List {
	var findings report.List
	for kind := range l.refused.Range {
		findings.Hold(finding.Lookup, placeOf(release),
			"The chart looks up an object of kind %q that may not be read here, so nothing shows that a sync keeps what the chart "+
				"has found under Flux. Allow that, or compare the Application with the live objects and sync by hand.", kind)
	}
	return findings
}

// lookup answers a chart's `lookup`. A Getter that cannot list is asked only for ConfigMaps and Secrets.
func (s *sharedObjects) lookup(ctx context.Context, query render.Query) ([]map[string]any, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	reader, canList := s.getter.(client.Reader)
	holdsData := query.APIVersion == "v1" && (query.Kind == "ConfigMap" || query.Kind == "Secret")

	var found []unstructured.Unstructured
	var err error
	switch {
	case query.Name == "" && canList:
		found, err = list(ctx, reader, query)
	case query.Name == "", holdsData && query.Namespace == "":
	case holdsData || canList:
		found, err = get(ctx, s.getter, query)
	}
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	contents := make([]map[string]any, len(found))
	for i, object := range found {
		contents[i] = object.Object
		if holdsData {
			contents[i] = asStored(object.Object)
		}
	}
	return contents, nil
}

func get(ctx context.Context, getter mapping.Getter, query render.Query) ([]unstructured.Unstructured, error) {
	var object unstructured.Unstructured
	object.SetAPIVersion(query.APIVersion)
	object.SetKind(query.Kind)
	err := getter.Get(ctx, client.ObjectKey{Namespace: query.Namespace, Name: query.Name}, &object)
	return []unstructured.Unstructured{object}, err
}

func list(ctx context.Context, reader client.Reader, query render.Query) ([]unstructured.Unstructured, error) {
	var objects unstructured.UnstructuredList
	objects.SetAPIVersion(query.APIVersion)
	objects.SetKind(query.Kind + "List")
	err := reader.List(ctx, &objects, client.InNamespace(query.Namespace))
	return objects.Items, err
}

// asStored moves a Secret's stringData into its data, as the API server does.
func asStored(object map[string]any) map[string]any {
	texts, _, _ := unstructured.NestedStringMap(object, "stringData")
	for key, text := range texts {
		// This fails only if data is no map, and the API server would not have stored such a Secret.
		_ = unstructured.SetNestedField(object, base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
	}
	delete(object, "stringData")
	return object
}

// keptInCluster returns the objects that someone has marked in the cluster for Helm to keep.
func keptInCluster(ctx context.Context, lookup render.LookupFunc, objects []*manifest.Object) ([]finding.Object, error) {
	var kept []finding.Object
	for _, o := range objects {
		if o.Role() != manifest.Resource || o.Name == "" {
			continue
		}
		found, err := lookup(ctx, render.Query{APIVersion: o.GVK().GroupVersion().String(), Kind: o.Kind, Namespace: o.Namespace, Name: o.Name})
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		if len(found) == 1 && manifest.New(found[0], "", "").IsKeptByHelm() {
			kept = append(kept, o.Ref())
		}
	}
	return kept, nil
}
