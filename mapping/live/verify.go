package live

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/flux/helmrecord"
)

// verification is what Start needs to know from a comparison.
type verification struct {
	argo *argocd.Installation
	// argoVersion is the one that runs, if its workloads show that, and otherwise the one of the conversion.
	argoVersion argocd.Version
	target      *Cluster
	targetID    string
	// capabilities are the target's.
	capabilities Capabilities
	// objects are what the Application renders, if it could be rendered.
	objects []*manifest.Object
	// guards are the Namespaces that Flux has to be kept from pruning.
	guards []namespaceGuard
	// destinationProven is set if the Application's destination is known to be the target.
	destinationProven bool
	// repository is the Secret that Argo CD still needs, or nil.
	repository *corev1.Secret
	// project is the tenant's AppProject if Argo CD still needs it, or nil.
	project *argov1.AppProject
	// status is the HelmRelease's when it was compared.
	status deployed.Status
	// revisions are what the Application's sources resolved to, as far as no local copy was compared.
	revisions []string
}

// compareWithFlux makes every check that it can, so that one run shows all there is to fix.
func (r *verifier) compareWithFlux(ctx context.Context, v *verification) error {
	v.status = r.fluxStatus()
	if err := r.checkSurroundings(ctx, v); err != nil || v.target == nil {
		return err
	}
	r.repeatHolds()
	r.checkReady(v.status)
	compare := r.compareRelease
	if r.kind == kustomizationKind {
		compare = r.compareBuild
	}
	if err := compare(ctx, v); err != nil {
		return err
	}
	return r.planGuards(ctx, v)
}

// checkSurroundings reads what a render needs of the clusters, and checks that Argo CD can take the Application.
// It leaves the target nil if that cannot be reached.
func (r *verifier) checkSurroundings(ctx context.Context, v *verification) error {
	if v.target, v.targetID = r.target(); v.target == nil {
		return nil
	}
	var err error
	if v.argo, err = r.installation(ctx, r.desired.Namespace); err != nil {
		return err
	}
	if v.argoVersion, err = argocd.ParseVersion(cmp.Or(v.argo.Version, r.record.ArgoVersion)); err != nil {
		return err
	}
	v.capabilities, err = r.capabilities.get(v.target, func() (Capabilities, error) { return v.target.Capabilities(ctx) })
	if err != nil {
		return err
	}
	if err := r.checkName(ctx); err != nil {
		return err
	}
	if err := r.checkRepository(v); err != nil {
		return err
	}
	v.destinationProven = r.checkDestination(v.argo, v.target, v.targetID)
	return r.checkTenant(v)
}

func (r *verifier) compareRelease(ctx context.Context, v *verification) error {
	r.checkCapabilities(v.capabilities)
	record, err := r.readHelmRecord(ctx, v)
	if err != nil {
		return err
	}
	if r.record.OnPlugin {
		return r.compareOnPlugin(ctx, v, record)
	}
	return r.compareRender(ctx, v, record)
}

// fluxStatus returns the HelmRelease's status. The fence makes a new generation, which is no change to wait for.
func (p *planner) fluxStatus() deployed.Status {
	status := deployed.Of(p.original)
	if p.isFenced() {
		status.ObservedGeneration = p.original.GetGeneration()
	}
	return status
}

// repeatHolds shows what the conversion has found. An error of it is a reason not to sync at all.
func (r *verifier) repeatHolds() {
	for _, f := range r.record.Holds {
		if f.Severity == finding.Error {
			f.Effect = finding.Blocks
		}
		r.findings = append(r.findings, f)
	}
}

func (r *verifier) checkReady(status deployed.Status) {
	reason := status.NotReady()
	// That is what a Kustomization says once its dependency is fenced. Its objects are compared with the live ones anyway.
	onlyWaits := r.kind == kustomizationKind && reason == fluxmeta.DependencyNotReadyReason
	if reason != "" && !onlyWaits {
		r.findings.Block(finding.NotReady, r.atOriginal("/status"),
			"It is not Ready (%s), so what runs may be neither the old state nor the new. "+
				"Fix it under Flux first.", reason)
	}
}

func (r *verifier) checkCapabilities(cluster Capabilities) {
	const remedy = "Convert again with the versions of the cluster."
	rendered, err := version.ParseGeneric(r.record.KubeVersion)
	if err != nil {
		return // The chart was not rendered.
	}
	running, err := version.ParseGeneric(cluster.KubeVersion)
	if err == nil && (running.Major() != rendered.Major() || running.Minor() != rendered.Minor()) {
		r.findings.Block(finding.ClusterDiffers, r.atApplication(""),
			"The rules were made for Kubernetes %s, but the cluster has %s. %s", r.record.KubeVersion,
			cluster.KubeVersion, remedy)
	}
	absent := slices.DeleteFunc(slices.Clone(r.record.APIVersions), func(api string) bool {
		isDown := func(group string) bool { return strings.HasPrefix(api+"/", group+"/") }
		return slices.Contains(cluster.APIVersions, api) || slices.ContainsFunc(cluster.Unavailable, isDown)
	})
	if len(absent) > 0 {
		r.findings.Block(finding.ClusterDiffers, r.atApplication(""),
			"The rules were made for a cluster that has %s, and this one has not. %s", strings.Join(absent, ", "),
			remedy)
	}
}

// readHelmRecord returns Helm's record of the running revision, or nil and a finding.
func (r *verifier) readHelmRecord(ctx context.Context, v *verification) (*helmrecord.Record, error) {
	at := r.atOriginal("/status/history")
	if v.status.Running == nil {
		r.findings.Block(finding.NotCompared, at,
			"The status names no revision that was deployed, so neither its values nor its objects were compared.")
		return nil, nil
	}
	var secret corev1.Secret
	err := v.target.client.Get(ctx, v.status.Record(), &secret)
	if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return nil, err
	}
	record, unreadable := helmrecord.Decode(string(secret.Data[helmrecord.Key]))
	isReadable := unreadable == nil
	// Twin clusters have records of the same name, but do not deploy in the same second.
	isAnother := isReadable &&
		record.Info.LastDeployed.Sub(v.status.Running.LastDeployed.Time).Abs() > time.Second
	switch {
	case v.target != r.Flux && (apierrors.IsNotFound(err) || isAnother):
		r.findings.Block(finding.WrongCluster, r.atOriginal("/spec/kubeConfig").See(finding.SetRemoteContext),
			"The cluster at %s does not have the revision that Flux has deployed. Check the remote context.",
			v.target.host)
		return nil, nil
	case !isReadable:
		r.findings.Warn(finding.NotCompared, at,
			"Helm's record in Secret %s cannot be read, so the objects were not compared field by field.",
			v.status.Record())
		return nil, nil
	}
	sync := r.desired.Spec.SyncPolicy
	serverSide := sync != nil && sync.SyncOptions.HasOption(argocd.ServerSideApply)
	if serverSide != record.ServerSide() {
		r.findings.Inform(finding.Approximate, r.atApplication("/spec/syncPolicy/syncOptions"),
			"Flux and the Application do not both use server-side apply. "+
				"A conversion that reads the cluster follows Flux.")
	}
	return record, nil
}
