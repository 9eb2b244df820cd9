package live

import (
	"context"
	"errors"
	"fmt"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// start creates the Application before it fences the HelmRelease. An Application that has not
// synced changes nothing, so Flux goes on undisturbed if Argo CD turns out unable to take over.
func (m *move) start(ctx context.Context) error {
	switch m.state() {
	case StateFinished:
		return nil
	case StateFinishing:
		m.findings.Block(finding.WrongState, m.atOriginal(""),
			"The release is already finishing. Run the step finish again.")
		return nil
	case StateFlux, StateStarting, StateStarted, StateUnknown:
	}
	if m.record.IsIdle() {
		return m.startIdle(ctx)
	}
	v, err := m.compareWithFlux(ctx)
	if err != nil {
		return err
	}
	m.checkDependencies()
	if err := m.checkChildrenAreFenced(ctx); err != nil {
		return err
	}
	for _, stage := range []func(context.Context, *verification) error{
		m.createProject, m.createApplication, m.checkArgoCanRender, m.checkArgoReachesTarget, m.raiseFence, m.guardNamespaces,
		m.syncAndWait,
	} {
		if m.refused() {
			return nil
		}
		if err := stage(ctx, v); err != nil {
			return err
		}
	}
	return nil
}

// checkDependencies keeps a release with Flux while one that it needs is in trouble after its own sync.
func (m *move) checkDependencies() {
	for key, wave := range m.troubled.Range {
		other := key.(finding.Object)
		isNamed := slices.ContainsFunc(deployed.Awaited(m.original, other.Kind), func(wait deployed.Wait) bool {
			return wait.On == types.NamespacedName{Namespace: other.Namespace, Name: other.Name}
		})
		// Which releases a Kustomization waits for is not recorded, only that they are in earlier waves.
		mayBeAwaited := m.record.WaitsThroughParents && wave.(int) < argocd.WaveOf(m.desired)
		if isNamed || mayBeAwaited {
			m.findings.Block(finding.MissingDependency, m.atOriginal(""),
				"%s comes before this one and is in trouble, so this one was not started. "+
					"Mend that first.", key)
		}
	}
	if m.refused() && finding.Has(m.findings, finding.MissingDependency) {
		m.troubled.Store(m.atOriginal("").Object, argocd.WaveOf(m.desired))
	}
}

func (m *move) createApplication(ctx context.Context, v *verification) error {
	if v.repository != nil {
		err := m.change("apply the repository Secret "+v.repository.Name, func() error {
			return ApplyRepository(ctx, m.Argo.client, v.repository, nil)
		})
		if err != nil {
			return err
		}
	}

	if _, hasProgress := m.progress(); hasProgress && sameSpec(m.application, m.adopting()) {
		return nil
	}
	mark := progress{FluxCluster: m.fluxID, TargetCluster: v.targetID, Kustomization: m.labelledParent()}
	// A chart that a chartRef names is the user's, and not one that Flux has made.
	if chart := v.status.GetHelmChartReference(); chart != nil && jsontree.Get[any](m.original.Object, "spec", "chartRef") == nil {
		mark.HelmChart = types.NamespacedName{Namespace: chart.Namespace, Name: chart.Name}
		if chart.Kind != helmChartKind {
			mark.ChartKind = chart.Kind
		}
	}
	return m.applyAdopting(ctx, mark)
}

// adopting returns the folder's Application without its powers.
func (m *move) adopting() *argov1.Application {
	adopting := m.desired.DeepCopy()
	policy.Disarm(adopting)
	return adopting
}

func (m *move) applyAdopting(ctx context.Context, mark progress) error {
	adopting := m.adopting()
	metav1.SetMetaDataAnnotation(&adopting.ObjectMeta, cutoverAnnotation, jsontree.Canonical(mark))
	return m.change("apply Application "+adopting.Name+", without automated sync or a finalizer", func() error {
		applied, err := Apply(ctx, m.Argo.client, &mapping.Release{Application: adopting}, ApplyOptions{})
		if err != nil {
			return err
		}
		m.application = applied
		if !outdir.PowersOf(applied).IsZero() {
			return errors.New("the cluster has given it automated sync or a finalizer, as an admission webhook may")
		}
		return confirm(applied, annotationPatch(cutoverAnnotation, jsontree.Canonical(mark)))
	})
}

// sameSpec compares as JSON, in which an empty list and an absent one are the same.
func sameSpec(live, desired *argov1.Application) bool {
	withoutEmptyPolicy := func(spec argov1.ApplicationSpec) string {
		if spec.SyncPolicy.IsZero() {
			spec.SyncPolicy = nil
		}
		return jsontree.Canonical(spec)
	}
	samePowers := equality.Semantic.DeepEqual(outdir.PowersOf(live), outdir.PowersOf(desired))
	return samePowers && withoutEmptyPolicy(live.Spec) == withoutEmptyPolicy(desired.Spec)
}

func (m *move) checkArgoCanRender(ctx context.Context, _ *verification) error {
	refreshed, err := m.refresh(ctx, argov1.RefreshTypeHard)
	if err != nil || m.DryRun {
		return err
	}
	if !refreshed {
		return m.errNotRefreshed()
	}
	for _, condition := range m.application.Status.Conditions {
		switch {
		case condition.Type == argov1.ApplicationConditionSharedResourceWarning:
			m.findings.Block(finding.SharedOwnership, m.atApplication(""),
				"A sync would take an object from another Application: %s. Leave it to one of them.", condition.Message)
		case condition.IsError() && condition.Type != argov1.ApplicationConditionSyncError:
			m.findings.Block(finding.RenderFailed, m.atApplication(""),
				"Argo CD cannot compare the Application (%s): %s", condition.Type, m.quote(condition.Message))
		}
	}
	return nil
}

func (m *move) checkArgoReachesTarget(ctx context.Context, v *verification) error {
	if progress, _ := m.progress(); v.destinationProven || progress.Synced {
		return nil
	}
	seen, err := m.probeDestination(ctx, v.argo, v.target, v.targetID)
	if err != nil || seen {
		return err
	}
	m.findings.Block(finding.WrongCluster, m.atApplication("/spec/destination").See(finding.SetContext),
		"Argo CD does not see what is in the cluster at %s, so the Application's destination is another. "+
			"Check the contexts, or convert again with the right destination.", v.target.host)
	return m.deleteApplication(ctx)
}

func (m *move) deleteApplication(ctx context.Context) error {
	if m.application == nil {
		return nil
	}
	return m.change("delete Application "+m.desired.Name+", and none of its objects", func() error {
		if err := Delete(ctx, m.Argo.client, m.application, mapping.DeletionNonCascading); err != nil {
			return err
		}
		var left argov1.Application
		gone, err := m.await(ctx, "the Application to go", m.Timeout, func() (bool, error) {
			err := m.Argo.client.Get(ctx, client.ObjectKeyFromObject(m.desired), &left)
			return err != nil || left.UID != m.application.UID, client.IgnoreNotFound(err)
		})
		if err == nil && !gone {
			return fmt.Errorf("it is kept by the finalizers %q", left.Finalizers)
		}
		if err == nil {
			m.application = nil
		}
		return err
	})
}
