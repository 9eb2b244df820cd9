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

func (m *move) verify(ctx context.Context) error {
	if m.original == nil {
		m.findings.Inform(finding.NotCompared, m.atOriginal(""),
			"It has left Flux, so there is nothing to compare with.")
		return nil
	}
	if m.record.IsIdle() {
		return m.checkIsIdle(ctx)
	}
	_, err := m.compareWithFlux(ctx)
	return err
}

// compareWithFlux makes every check that it can, so that one run shows all there is to mend.
func (m *move) compareWithFlux(ctx context.Context) (*verification, error) {
	// If Flux does not come to rest, the release is not Ready, and that is the finding.
	if _, err := m.awaitFluxAtRest(ctx); err != nil {
		return nil, err
	}
	v := &verification{status: m.fluxStatus()}
	if err := m.checkSurroundings(ctx, v); err != nil || v.target == nil {
		return v, err
	}
	m.repeatHolds()
	m.checkReady(v.status)
	compare := m.compareRelease
	if m.kind == kustomizationKind {
		compare = m.compareBuild
	}
	if err := compare(ctx, v); err != nil {
		return nil, err
	}
	return v, m.planGuards(ctx, v)
}

// checkSurroundings reads what a render needs of the clusters, and checks that Argo CD can take the Application.
// It leaves the target nil if that cannot be reached.
func (m *move) checkSurroundings(ctx context.Context, v *verification) error {
	if v.target, v.targetID = m.target(); v.target == nil {
		return nil
	}
	var err error
	if v.argo, err = m.installation(ctx, m.desired.Namespace); err != nil {
		return err
	}
	if v.argoVersion, err = argocd.ParseVersion(cmp.Or(v.argo.Version, m.record.ArgoVersion)); err != nil {
		return err
	}
	v.capabilities, err = m.capabilities.get(v.target, func() (Capabilities, error) { return v.target.Capabilities(ctx) })
	if err != nil {
		return err
	}
	if err := m.checkName(ctx); err != nil {
		return err
	}
	if err := m.checkRepository(v); err != nil {
		return err
	}
	v.destinationProven = m.checkDestination(v.argo, v.target, v.targetID)
	return m.checkTenant(v)
}

func (m *move) compareRelease(ctx context.Context, v *verification) error {
	m.checkCapabilities(v.capabilities)
	record, err := m.readHelmRecord(ctx, v)
	if err != nil {
		return err
	}
	return m.compareRender(ctx, v, record)
}

// fluxStatus returns the HelmRelease's status. The fence makes a new generation, which is no change to wait for.
func (m *move) fluxStatus() deployed.Status {
	status := deployed.Of(m.original)
	if m.isFenced() {
		status.ObservedGeneration = m.original.GetGeneration()
	}
	return status
}

// repeatHolds shows what the conversion has found. An error of it is a reason not to sync at all.
func (m *move) repeatHolds() {
	for _, f := range m.record.Holds {
		if f.Severity == finding.Error {
			f.Effect = finding.Blocks
		}
		m.findings = append(m.findings, f)
	}
}

func (m *move) checkReady(status deployed.Status) {
	reason := status.NotReady()
	// That is what a Kustomization says once its dependency is fenced. Its objects are compared with the live ones anyway.
	onlyWaits := m.kind == kustomizationKind && reason == fluxmeta.DependencyNotReadyReason
	if reason != "" && !onlyWaits {
		m.findings.Block(finding.NotReady, m.atOriginal("/status"),
			"It is not Ready (%s), so what runs may be neither the old state nor the new. "+
				"Mend it under Flux first.", reason)
	}
}

func (m *move) checkCapabilities(cluster Capabilities) {
	const remedy = "Convert again with the versions of the cluster."
	rendered, err := version.ParseGeneric(m.record.KubeVersion)
	if err != nil {
		return // The chart was not rendered.
	}
	running, err := version.ParseGeneric(cluster.KubeVersion)
	if err == nil && (running.Major() != rendered.Major() || running.Minor() != rendered.Minor()) {
		m.findings.Block(finding.ClusterDiffers, m.atApplication(""),
			"The rules were made for Kubernetes %s, but the cluster has %s. %s", m.record.KubeVersion,
			cluster.KubeVersion, remedy)
	}
	absent := slices.DeleteFunc(slices.Clone(m.record.APIVersions), func(api string) bool {
		isDown := func(group string) bool { return strings.HasPrefix(api+"/", group+"/") }
		return slices.Contains(cluster.APIVersions, api) || slices.ContainsFunc(cluster.Unavailable, isDown)
	})
	if len(absent) > 0 {
		m.findings.Block(finding.ClusterDiffers, m.atApplication(""),
			"The rules were made for a cluster that has %s, and this one has not. %s", strings.Join(absent, ", "),
			remedy)
	}
}

// readHelmRecord returns Helm's record of the running revision, or nil and a finding.
func (m *move) readHelmRecord(ctx context.Context, v *verification) (*helmrecord.Record, error) {
	at := m.atOriginal("/status/history")
	if v.status.Running == nil {
		m.findings.Block(finding.NotCompared, at,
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
	case v.target != m.Flux && (apierrors.IsNotFound(err) || isAnother):
		m.findings.Block(finding.WrongCluster, m.atOriginal("/spec/kubeConfig").See(finding.SetRemoteContext),
			"The cluster at %s does not have the revision that Flux has deployed. Check the remote context.",
			v.target.host)
		return nil, nil
	case !isReadable:
		m.findings.Warn(finding.NotCompared, at,
			"Helm's record in Secret %s cannot be read, so the objects were not compared field by field.",
			v.status.Record())
		return nil, nil
	}
	sync := m.desired.Spec.SyncPolicy
	serverSide := sync != nil && sync.SyncOptions.HasOption(argocd.ServerSideApply)
	if serverSide != record.ServerSide() {
		m.findings.Inform(finding.Approximate, m.atApplication("/spec/syncPolicy/syncOptions"),
			"Flux and the Application do not both use server-side apply. "+
				"A conversion that reads the cluster follows Flux.")
	}
	return record, nil
}
