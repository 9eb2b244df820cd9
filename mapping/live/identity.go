package live

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/tracking"
)

// checkClusters refuses every step unless the contexts lead to the clusters that the release belongs to.
// Clusters that are built from one repository have releases of the same names, so a name proves nothing.
func (e *executor) checkClusters(ctx context.Context) error {
	wrong := func(setting finding.Setting, format string, args ...any) {
		e.findings.Block(finding.WrongCluster, e.atOriginal("").See(setting), format, args...)
	}
	fence, hasFence := e.fence()
	progress, hasProgress := e.progress()
	switch ownName := client.ObjectKeyFromObject(e.desired).String(); {
	case e.record.ClusterID != "" && e.record.ClusterID != e.fluxID:
		wrong(finding.SetContext, "The directory was converted from another cluster than the one at %s. Check the context.", e.Flux.host)
	case hasProgress && progress.FluxCluster != e.fluxID:
		wrong(finding.SetContext, "The Application is taking over the release of another cluster than the one at %s. Check the context.",
			e.Flux.host)
	case hasFence && !fence.Undone && fence.ArgoCluster != e.argoID:
		wrong(finding.SetArgoContext, "The release is moving to an Argo CD in another cluster than the one at %s. Check Argo CD's context.",
			e.Argo.host)
	case hasFence && !fence.Undone && fence.Application != ownName:
		wrong("", "The release is moving to Application %s, not to %s. Use the directory that it started with.",
			fence.Application, ownName)
	default:
		return e.checkKustomizations(ctx)
	}
	return nil
}

func (p *planner) reportUnknown(otherwise string) {
	p.findings.Block(finding.WrongCluster, p.atOriginal("").See(finding.SetContext),
		"The cluster at %s has no such %s, and Argo CD has no Application for it. Check the context. %s",
		p.Flux.host, p.kind.Kind, otherwise)
}

// checkKustomizations tells the clusters of one repository apart by the directories that they apply.
func (e *executor) checkKustomizations(ctx context.Context) error {
	for _, recorded := range e.record.Kustomizations {
		key := types.NamespacedName{Namespace: recorded.Namespace, Name: recorded.Name}
		kustomization, err := e.Flux.find(ctx, kustomizationKind, key)
		if err != nil {
			return err
		}
		if kustomization == nil || recorded.Path == "" || e.record.Finished {
			continue
		}
		applies := path.Clean("./" + jsontree.Get[string](kustomization.Object, "spec", "path"))
		if applies != recorded.Path {
			e.findings.Block(finding.WrongCluster, e.atOriginal("").See(finding.SetContext),
				"The directory was converted for a cluster in which Kustomization %s applies %s, "+
					"but at %s it applies %s. "+
					"Check the context, or convert that cluster's entry.", key, recorded.Path, e.Flux.host, applies)
		}
	}
	return nil
}

// target returns the cluster that has the release's workloads, and its ID.
// If that cannot be reached, it refuses the step.
func (p *planner) target() (*Cluster, string) {
	progress, hasProgress := p.progress()
	isRemote := hasProgress && progress.TargetCluster != p.fluxID || !hasProgress && p.record.Remote
	if p.original != nil {
		isRemote = jsontree.Get[any](p.original.Object, "spec", "kubeConfig") != nil
	}
	switch {
	case !isRemote:
		return p.Flux, p.fluxID
	case p.Remote == nil:
		p.findings.Block(finding.WrongCluster, p.atOriginal("/spec/kubeConfig").See(finding.SetRemoteContext),
			"The release's workloads are in another cluster than Flux. Give a context for that remote cluster.")
	case hasProgress && progress.TargetCluster != p.remoteID:
		p.findings.Block(finding.WrongCluster, p.atOriginal("/spec/kubeConfig").See(finding.SetRemoteContext),
			"The release's workloads are not in the cluster at %s. Check the remote context.", p.Remote.host)
	default:
		return p.Remote, p.remoteID
	}
	return nil, ""
}

// checkName refuses to touch an Application that is not this release's, or to make a second one for the release.
func (r *verifier) checkName(ctx context.Context) error {
	switch {
	case errors.Is(r.foreign, ErrOtherCluster):
		r.findings.Block(finding.OtherCluster, r.atApplication(""),
			"An Application of this name exists and deploys to another cluster, so it is not taken over. "+
				"Convert into a new directory with a cluster name, which ends the names of the Applications.")
	case r.foreign != nil:
		r.findings.Block(finding.NameCollision, r.atApplication(""),
			"The name is taken: %v. Convert into a new directory, with the existing Applications among the input.",
			r.foreign)
	}
	existing, err := r.applicationsIn(ctx, r.desired.Namespace)
	for _, other := range existing {
		if other.Name != r.desired.Name && mayReplace(&other, r.desired, ApplyOptions{}) == nil {
			r.findings.Block(finding.DuplicateObject, r.atApplication(""),
				"Application %s was made from the same release for the same cluster, "+
					"and two would fight over its objects. "+
					"Convert into a new directory, with the existing Applications among the input.", other.Name)
		}
	}
	return err
}

// checkDestination compares the Application's destination with the cluster that has the workloads.
// It reports whether the two are known to be one; addresses that differ may still lead to the same cluster.
func (p *planner) checkDestination(argo *argocd.Installation, target *Cluster, targetID string) (proven bool) {
	at := p.atApplication("/spec/destination")
	switch destination := argo.Cluster(p.desired.Spec.Destination); {
	case destination == nil:
		p.findings.Block(finding.WrongCluster, at.See(finding.SetArgoContext),
			"The Argo CD at %s has no cluster of this name or address. Register it, or check Argo CD's context.",
			p.Argo.host)
		return false
	case destination.Server != argocd.InClusterServer:
		return destination.Server == strings.TrimRight(target.host, "/")
	case p.argoID != targetID:
		p.findings.Block(finding.WrongCluster, at.See(finding.SetArgoContext),
			"The Application deploys to Argo CD's own cluster at %s, but the release runs at %s. "+
				"Convert again with that cluster as the destination.", p.Argo.host, target.host)
	}
	return p.argoID == targetID
}

// probeDestination reports whether Argo CD's destination is the target. It puts an empty ConfigMap
// with the Application's tracking mark there, which Argo CD lists as one to prune if it can see it.
func (a *argoSide) probeDestination(
	ctx context.Context, argo *argocd.Installation, target *Cluster, id string,
) (bool, error) {
	marks, err := tracking.ConfigFrom(argo.Namespace, argo.Config)
	if err != nil {
		return false, err
	}
	namespace := a.desired.Spec.Destination.Namespace
	probe := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap"}}
	probe.SetNamespace(namespace)
	// With the cluster's ID in its name, a probe that a killed run left in another cluster cannot mislead.
	probe.SetName(fmt.Sprintf("argobridge-probe-%s-%.8s", a.desired.Name, id))
	if probe, err = marks.Stamp(probe, client.ObjectKeyFromObject(a.desired), namespace); err != nil {
		return false, err
	}

	seen := true
	description := "create and delete ConfigMap " + probe.GetName() + ", to see that Argo CD reaches this cluster"
	err = a.change(description, func() error {
		if err := client.IgnoreAlreadyExists(target.client.Create(ctx, probe)); err != nil {
			return err
		}
		var err error
		seen, err = a.await(ctx, "Argo CD to see the probe", min(a.Timeout, 30*time.Second), func() (bool, error) {
			refreshed, err := a.refresh(ctx, argov1.RefreshTypeNormal)
			isProbe := func(resource argov1.ResourceStatus) bool { return resource.Name == probe.GetName() }
			return refreshed && slices.ContainsFunc(a.application.Status.Resources, isProbe), err
		})
		return errors.Join(err, client.IgnoreNotFound(target.client.Delete(context.WithoutCancel(ctx), probe)))
	})
	return seen, err
}
