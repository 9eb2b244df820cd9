package fluxrepo

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping"
)

const sopsMark = "ENC[AES256_GCM,"

// isReadable reports whether an object is there, and no Secret or ConfigMap that SOPS has encrypted.
func (e *entry) isReadable() bool {
	if e == nil {
		return false
	}
	return !e.key().holdsData() || !strings.Contains(jsontree.Canonical(e.object.Object), sopsMark)
}

// getLive returns an object of a cluster, or nil if it has none of that name.
func getLive(ctx context.Context, cluster mapping.Getter, k key, version string) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(k.WithVersion(version))
	err := cluster.Get(ctx, k.namespacedName(), live)
	switch {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("getting %s from the cluster: %w", k.ref(), err)
	}
	return live, nil
}

// Live returns an object as [Options].Cluster has it, whatever the files say. It is nil if there is no cluster, or no such object.
func (s *Set) Live(ctx context.Context, kind schema.GroupVersionKind, name types.NamespacedName) (*unstructured.Unstructured, error) {
	if s.opts.Cluster == nil {
		return nil, nil
	}
	return getLive(ctx, s.opts.Cluster, key{kind.GroupKind(), name.Namespace, name.Name}, kind.Version)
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
		live, err := getLive(ctx, s.opts.Cluster, e.key(), "v2")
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
