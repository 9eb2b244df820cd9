package bridge

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/access"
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
	// sources have the credentials for subcharts, and lookups answer the chart's `lookup`.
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

func (s *sharedObjects) lookup(ctx context.Context, query render.Query) ([]map[string]any, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	return access.Lookup(ctx, s.getter, query)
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
