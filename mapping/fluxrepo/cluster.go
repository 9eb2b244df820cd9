package fluxrepo

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// isReadable reports whether an object is there, and no Secret or ConfigMap that SOPS has encrypted.
func (e *entry) isReadable() bool {
	if e == nil {
		return false
	}
	return !e.key().holdsData() || !strings.Contains(jsontree.Canonical(e.object.Object), fluxobject.SOPSMark)
}

// Live returns an object as [Options].Cluster has it, whatever the files say. It is nil if there is no cluster, or no such object.
func (s *Set) Live(ctx context.Context, kind schema.GroupVersionKind, name types.NamespacedName) (*unstructured.Unstructured, error) {
	if s.opts.Cluster == nil {
		return nil, nil
	}
	return read.One(ctx, s.opts.Cluster, kind, name)
}

// addStatus gives each HelmRelease from a file the status of its namesake in the cluster.
func (s *Set) addStatus(ctx context.Context) error {
	if s.opts.Cluster == nil || s.opts.Runtime != nil {
		return nil
	}
	for _, e := range s.releases {
		if e.origin.Live || e.origin.KubeConfig.Name != "" {
			continue
		}
		live, err := read.One(ctx, s.opts.Cluster, e.key().WithVersion("v2"), e.key().namespacedName())
		if err != nil {
			return err
		}
		if live != nil {
			e.object.Object["status"] = live.Object["status"]
			e.origin.Live = true
		}
	}
	return nil
}
