package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// fluxFinalizer is what makes helm-controller uninstall a release whose HelmRelease is deleted.
const fluxFinalizer = "finalizers.fluxcd.io"

func (m *move) checkFinishable(ctx context.Context) error {
	progress, _ := m.progress()
	argo, err := m.installation(ctx, m.desired.Namespace)
	if err != nil {
		return err
	}
	if err := m.checkTenant(&verification{argo: argo}); err != nil {
		return err
	}
	refreshed, err := m.refresh(ctx, argov1.RefreshTypeNormal)
	if err != nil {
		return err
	}
	lastSync := m.application.Status.OperationState
	if !progress.Synced && (lastSync == nil || !lastSync.Phase.Successful()) {
		m.findings.Block(finding.WrongState, m.atApplication(""),
			"Flux's object has gone before Argo CD had synced. "+
				"Check the workloads, and sync the Application by hand.")
	}
	m.checkSynced()
	if m.original != nil {
		// Once the way back is gone, ill health is no reason to stop halfway.
		m.checkHealthy()
	}
	if err := m.checkGate(ctx); err != nil || m.refused() {
		return err
	}
	if !refreshed && !m.DryRun {
		// The status may be of any age, and an Argo CD that does not answer must not become the only manager.
		return m.errNotRefreshed()
	}
	if m.application.Status.Sync.Status == argov1.SyncStatusCodeUnknown {
		// That may have been accepted, but without the list of objects none would be protected or lose Flux's marks.
		return errors.New("the Application's objects are not known, since Argo CD cannot compare it")
	}
	return nil
}

func (f *fluxSide) deleteOriginal(ctx context.Context) error {
	if f.original == nil {
		return nil
	}
	if !f.record.IsIdle() {
		if err := f.saveProgress(ctx, func(p *progress) { p.Finishing = true }); err != nil {
			return err
		}
	}
	f.deleted.Store(f.atOriginal("").Object, true)
	return f.change("delete "+f.name()+", and none of its objects", func() error {
		return retryOnConflict(func() error { return f.tryToDeleteOriginal(ctx) })
	})
}

// tryToDeleteOriginal deletes only the very version that it has seen fenced.
func (f *fluxSide) tryToDeleteOriginal(ctx context.Context) error {
	for {
		latest, err := f.Flux.find(ctx, f.kind, f.key)
		if err != nil {
			return err
		}
		f.original = latest
		switch {
		case latest == nil:
			return nil
		case !f.isFenced():
			return errors.New("its fence has just been lifted, and Flux would delete its objects")
		case latest.GetDeletionTimestamp() == nil:
			version := latest.GetResourceVersion()
			err = f.Flux.client.Delete(ctx, latest, client.Preconditions{ResourceVersion: &version})
		case slices.Contains(latest.GetFinalizers(), fluxFinalizer):
			// For a suspended object its controller would do just this, but it may not be running.
			others := slices.DeleteFunc(latest.GetFinalizers(), func(name string) bool { return name == fluxFinalizer })
			err = mergePatch(ctx, f.Flux.client, latest, map[string]any{
				"metadata": map[string]any{"resourceVersion": latest.GetResourceVersion(), "finalizers": others},
			})
		default:
			return fmt.Errorf("it is kept by the finalizers %q", latest.GetFinalizers())
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
}

// deleteHelmChart deletes what helm-controller leaves behind when a suspended release goes.
func (f *fluxSide) deleteHelmChart(ctx context.Context) error {
	progress, _ := f.progress()
	if progress.HelmChart.Name == "" {
		return nil
	}
	kind := cmp.Or(progress.ChartKind, helmChartKind)
	chart, err := f.Flux.find(ctx, sourceKind(kind), progress.HelmChart)
	if err != nil || chart == nil {
		return err
	}
	return f.change("delete "+kind+" "+progress.HelmChart.String(), func() error {
		return client.IgnoreNotFound(f.Flux.client.Delete(ctx, chart))
	})
}

// deleteHelmRecords leaves no release for `helm uninstall`, or a HelmRelease of the same name, to act on.
func (w *workloads) deleteHelmRecords(ctx context.Context, target *Cluster) error {
	if w.kind != helmReleaseKind {
		return nil
	}
	var records metav1.PartialObjectMetadataList
	records.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := target.client.List(ctx, &records, client.InNamespace(w.record.StorageNamespace),
		client.MatchingLabels{"owner": "helm", "name": w.record.ReleaseName},
		client.MatchingFields{"type": "helm.sh/release.v1"})
	if err != nil {
		return fmt.Errorf("listing Helm's records: %w", err)
	}
	for _, record := range records.Items {
		secret := &corev1.Secret{Namespace: record.Namespace, Name: record.Name}
		err := w.change("delete Helm's record "+record.Name, func() error {
			return client.IgnoreNotFound(target.client.Delete(ctx, secret))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// plannedPowers returns what the Application's file says if that has any, and else what the conversion found.
func (p *planner) plannedPowers() outdir.Powers {
	if powers := outdir.PowersOf(p.desired); powers.Automated != nil || len(powers.Finalizers) > 0 {
		return powers
	}
	return p.record.Adopted
}

// powers returns what the Application is to gain. It deletes nothing unless all that Flux keeps is protected.
func (p *planner) powers(isProtected bool) outdir.Powers {
	powers := p.plannedPowers()
	if !isProtected && powers.Automated != nil {
		powers.Automated = powers.Automated.DeepCopy()
		powers.Automated.Prune = nil
	}
	// When it deletes an Application, Argo CD heeds Helm's mark, and not Flux's.
	if !isProtected && p.kind == kustomizationKind {
		powers.Finalizers = nil
	}
	if !isSynced(p.application) {
		// The user has accepted the difference, but not that it be synced or pruned away unseen.
		powers.Automated = nil
		p.findings.Hold(finding.NotSynced, p.atApplication(""), "The Application is not Synced.")
	}
	for _, hold := range p.record.Holds {
		// Start has already refused these, or been told to accept them. Now they only say why automated sync stays off.
		if hold.Severity == finding.Error {
			hold.Severity = finding.Warning
		}
		p.findings = append(p.findings, hold)
	}
	return powers
}

// empower changes nothing but the powers. The rest of the directory's Application may not have been verified.
func (a *argoSide) empower(ctx context.Context, powers outdir.Powers) error {
	if a.record.RenderedBy != "" {
		return a.leaveToParent(ctx)
	}
	if err := a.updateFolder(powers); err != nil {
		return err
	}
	description := "give Application " + a.desired.Name + " its finalizer, and leave automated sync off"
	if (&argov1.SyncPolicy{Automated: powers.Automated}).IsAutomatedSyncEnabled() {
		description = "give Application " + a.desired.Name + " its finalizer, and switch automated sync on"
	}
	return a.change(description, func() error {
		return retryOnConflict(func() error {
			if err := a.loadApplication(ctx); err != nil || a.application == nil {
				return errors.Join(err, errors.New("the Application cannot be read"))
			}
			before := a.application.DeepCopy()
			powers.GiveTo(a.application)
			dropEnabled(a.application)
			delete(a.application.Annotations, cutoverAnnotation)
			// With this, the first `kubectl apply` of the directory can also remove a field.
			a.application.Annotations[corev1.LastAppliedConfigAnnotation] = jsontree.Canonical(map[string]any{
				"apiVersion": a.desired.APIVersion, "kind": a.desired.Kind, "spec": a.application.Spec,
			})
			wanted := outdir.PowersOf(a.application)
			err := a.Argo.client.Patch(ctx, a.application, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
			if err == nil && !equality.Semantic.DeepEqual(wanted, outdir.PowersOf(a.application)) {
				return errors.New("the cluster has not kept that, as happens if an admission webhook undoes it")
			}
			return err
		})
	})
}

func (a *argoSide) updateFolder(powers outdir.Powers) error {
	if a.record.Finished {
		return nil
	}
	return a.change("update "+a.fileOfApplication(), func() error {
		a.mu.Lock()
		defer a.mu.Unlock()
		return a.folder.Finish(a.record, powers)
	})
}
