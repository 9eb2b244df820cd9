package live

import (
	"context"
	"fmt"
	"sync"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// run is what the releases of one step share.
type run struct {
	Cutover
	folder      outdir.Folder
	acceptances []acceptance
	server      reposerver.Environment
	// fluxID, argoID and remoteID identify the clusters. The last is empty if there is no Remote.
	fluxID, argoID, remoteID string

	installations once[string, *argocd.Installation]
	applications  once[string, []argov1.Application]
	capabilities  once[*Cluster, Capabilities]
	caughtUp      once[fluxRef, bool]
	pluginTrees   once[string, pluginTree]
	// refreshedParents says of each parent on the plugin that has been refreshed whether it syncs by itself.
	refreshedParents once[string, bool]
	// troubled has the wave of each release that this run has synced and that did not become Healthy,
	// or that it has skipped because of such a one.
	troubled sync.Map
	// fenced and deleted have each Flux object that this run has done that to, or that a dry run would.
	fenced, deleted sync.Map
	// kustomizations has the record of each Kustomization in the directory, selected or not.
	kustomizations map[types.NamespacedName]*outdir.Record
	// mu guards the calls of Progress, and the directory's root Application.
	mu sync.Mutex
}

func newRun(ctx context.Context, c Cutover, folder outdir.Folder, entries []outdir.Entry) (*run, error) {
	r := &run{Cutover: c, folder: folder, kustomizations: map[types.NamespacedName]*outdir.Record{}}
	for _, entry := range entries {
		if entry.Record != nil && entry.Object.Kind == kustomizationKind.Kind {
			r.kustomizations[entry.Record.Key()] = entry.Record
		}
	}
	var err error
	if r.server, err = reposerver.New(charts.Tools(c.Tools), "", "", nil); err != nil {
		return nil, err
	}
	for _, text := range c.Accept {
		parsed, err := parseAcceptance(text)
		if err != nil {
			return nil, err
		}
		r.acceptances = append(r.acceptances, parsed)
	}
	for id, cluster := range map[*string]*Cluster{&r.fluxID: c.Flux, &r.argoID: c.Argo, &r.remoteID: c.Remote} {
		if cluster == nil {
			continue
		}
		if *id, err = cluster.ID(ctx); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// once does a piece of work one time for each key, however many releases ask for it.
type once[K comparable, V any] struct{ results sync.Map }

func (o *once[K, V]) get(key K, work func() (V, error)) (V, error) {
	stored, _ := o.results.LoadOrStore(key, sync.OnceValues(work))
	return stored.(func() (V, error))()
}

// installation reads the objects that configure the Argo CD in a namespace.
func (r *run) installation(ctx context.Context, namespace string) (*argocd.Installation, error) {
	return r.installations.get(namespace, func() (*argocd.Installation, error) {
		c := r.Argo.client
		var projects argov1.AppProjectList
		if err := c.List(ctx, &projects, client.InNamespace(namespace)); err != nil && !read.IsAbsent(err) {
			return nil, fmt.Errorf("listing the AppProjects: %w", err)
		}
		var secrets corev1.SecretList
		labelled := client.HasLabels{repository.TypeLabel}
		if err := c.List(ctx, &secrets, client.InNamespace(namespace), labelled); err != nil {
			return nil, fmt.Errorf("listing Argo CD's repositories and clusters: %w", err)
		}
		found := &argocd.Installation{Namespace: namespace, Projects: projects.Items, Secrets: secrets.Items}
		for name, data := range map[string]*map[string]string{
			"argocd-cm":                 &found.Config,
			"argocd-cmd-params-cm":      &found.Parameters,
			"argocd-tls-certs-cm":       &found.TLSCerts,
			"argocd-ssh-known-hosts-cm": &found.KnownHosts,
		} {
			var configMap corev1.ConfigMap
			err := c.Get(ctx, types.NamespacedName{Namespace: namespace, Name: name}, &configMap)
			if client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			*data = configMap.Data
		}
		var err error
		found.Version, err = r.Argo.ArgoVersion(ctx, namespace)
		return found, err
	})
}

// applicationsIn returns the Applications of a namespace, as they were when the run first asked.
func (r *run) applicationsIn(ctx context.Context, namespace string) ([]argov1.Application, error) {
	return r.applications.get(namespace, func() ([]argov1.Application, error) {
		var list argov1.ApplicationList
		if err := r.Argo.client.List(ctx, &list, client.InNamespace(namespace)); err != nil && !read.IsAbsent(err) {
			return nil, fmt.Errorf("listing the Applications: %w", err)
		}
		return list.Items, nil
	})
}
