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

// checkDependencies keeps a release with Flux while one that it needs is in trouble after its own sync.
func (p *planner) checkDependencies() {
	for key, wave := range p.troubled.Range {
		other := key.(finding.Object)
		isNamed := slices.ContainsFunc(deployed.Awaited(p.original, other.Kind), func(wait deployed.Wait) bool {
			return wait.On == types.NamespacedName{Namespace: other.Namespace, Name: other.Name}
		})
		// Which releases a Kustomization waits for is not recorded, only that they are in earlier waves.
		mayBeAwaited := p.record.WaitsThroughParents && wave.(int) < argocd.WaveOf(p.desired)
		if isNamed || mayBeAwaited {
			p.findings.Block(finding.MissingDependency, p.atOriginal(""),
				"%s comes before this one and is in trouble, so this one was not started. "+
					"Fix that first.", key)
		}
	}
	if p.refused() && finding.Has(p.findings, finding.MissingDependency) {
		p.troubled.Store(p.atOriginal("").Object, argocd.WaveOf(p.desired))
	}
}

func (a *argoSide) createApplication(ctx context.Context, v *verification) error {
	if v.repository != nil {
		err := a.change("apply the repository Secret "+v.repository.Name, func() error {
			return ApplyRepository(ctx, a.Argo.client, v.repository, nil)
		})
		if err != nil {
			return err
		}
	}

	if _, hasProgress := a.progress(); hasProgress && sameSpec(a.application, a.adopting()) {
		return nil
	}
	mark := progress{FluxCluster: a.fluxID, TargetCluster: v.targetID, Kustomization: a.labelledParent()}
	// A chart that a chartRef names is the user's, and not one that Flux has made.
	if chart := v.status.GetHelmChartReference(); chart != nil && jsontree.Get[any](a.original.Object, "spec", "chartRef") == nil {
		mark.HelmChart = types.NamespacedName{Namespace: chart.Namespace, Name: chart.Name}
		if chart.Kind != helmChartKind {
			mark.ChartKind = chart.Kind
		}
	}
	return a.applyAdopting(ctx, mark)
}

// adopting returns the directory's Application without its powers.
func (p *planner) adopting() *argov1.Application { return policy.Disarmed(p.desired) }

func (a *argoSide) applyAdopting(ctx context.Context, mark progress) error {
	adopting := a.adopting()
	metav1.SetMetaDataAnnotation(&adopting.ObjectMeta, cutoverAnnotation, jsontree.Canonical(mark))
	return a.change("apply Application "+adopting.Name+", without automated sync or a finalizer", func() error {
		applied, err := Apply(ctx, a.Argo.client, &mapping.Release{Application: adopting}, ApplyOptions{})
		if err != nil {
			return err
		}
		a.application = applied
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

func (a *argoSide) checkArgoCanRender(ctx context.Context) error {
	refreshed, err := a.refresh(ctx, argov1.RefreshTypeHard)
	if err != nil || a.DryRun {
		return err
	}
	if !refreshed {
		return a.errNotRefreshed()
	}
	for _, condition := range a.application.Status.Conditions {
		switch {
		case condition.Type == argov1.ApplicationConditionSharedResourceWarning:
			a.findings.Block(finding.SharedOwnership, a.atApplication(""),
				"A sync would take an object from another Application: %s. Leave it to one of them.", condition.Message)
		case condition.IsError() && condition.Type != argov1.ApplicationConditionSyncError:
			a.findings.Block(finding.RenderFailed, a.atApplication(""),
				"Argo CD cannot compare the Application (%s): %s", condition.Type, a.quote(condition.Message))
		}
	}
	return nil
}

func (a *argoSide) checkArgoReachesTarget(ctx context.Context, v *verification) error {
	if progress, _ := a.progress(); v.destinationProven || progress.Synced {
		return nil
	}
	seen, err := a.probeDestination(ctx, v.argo, v.target, v.targetID)
	if err != nil || seen {
		return err
	}
	a.findings.Block(finding.WrongCluster, a.atApplication("/spec/destination").See(finding.SetContext),
		"Argo CD does not see what is in the cluster at %s, so the Application's destination is another. "+
			"Check the contexts, or convert again with the right destination.", v.target.host)
	return a.deleteApplication(ctx)
}

func (a *argoSide) deleteApplication(ctx context.Context) error {
	if a.application == nil {
		return nil
	}
	return a.change("delete Application "+a.desired.Name+", and none of its objects", func() error {
		if err := Delete(ctx, a.Argo.client, a.application, mapping.DeletionNonCascading); err != nil {
			return err
		}
		var left argov1.Application
		gone, err := a.await(ctx, "the Application to go", a.Timeout, func() (bool, error) {
			err := a.Argo.client.Get(ctx, client.ObjectKeyFromObject(a.desired), &left)
			return err != nil || left.UID != a.application.UID, client.IgnoreNotFound(err)
		})
		if err == nil && !gone {
			return fmt.Errorf("it is kept by the finalizers %q", left.Finalizers)
		}
		if err == nil {
			a.application = nil
		}
		return err
	})
}
