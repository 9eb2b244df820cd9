package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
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

func (m *move) finish(ctx context.Context) error {
	if m.record.IsIdle() {
		return m.finishIdle(ctx)
	}
	if m.state() == StateUnknown {
		if err := m.recoverApplication(ctx); err != nil || m.application == nil {
			return err
		}
	}
	switch m.state() {
	case StateFinished:
		// This may be another copy of the folder than the one that the release finished with.
		return m.updateFolder(outdir.PowersOf(m.application))
	case StateFlux, StateStarting, StateUnknown:
		m.findings.Block(finding.WrongState, m.atOriginal(""),
			"It is not both fenced and synced by Argo CD. Run the step start first.")
		return nil
	case StateStarted, StateFinishing:
	}
	target, _ := m.target()
	if target == nil {
		return nil
	}
	if err := m.checkFinishable(ctx); err != nil || m.refused() {
		return err
	}
	// A mark may have been added since start. Helm's own marks tell which CRDs it keeps, so this comes before they go.
	protector := m.protector(target)
	if err := protector.protectAll(ctx); err != nil {
		return err
	}
	m.findings = append(m.findings, protector.unprotected...)
	for _, stage := range []func(context.Context, *Cluster) error{
		m.deleteOriginal, m.deleteHelmChart, m.deleteHelmRecords, m.removeFluxMarks,
	} {
		if err := stage(ctx, target); err != nil {
			return err
		}
	}
	return m.empower(ctx, m.powers(len(protector.unprotected) == 0))
}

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

func (m *move) deleteOriginal(ctx context.Context, _ *Cluster) error {
	if m.original == nil {
		return nil
	}
	if !m.record.IsIdle() {
		if err := m.saveProgress(ctx, func(p *progress) { p.Finishing = true }); err != nil {
			return err
		}
	}
	m.deleted.Store(m.atOriginal("").Object, true)
	return m.change("delete "+m.name()+", and none of its objects", func() error {
		return retryOnConflict(func() error { return m.tryToDeleteOriginal(ctx) })
	})
}

// tryToDeleteOriginal deletes only the very version that it has seen fenced.
func (m *move) tryToDeleteOriginal(ctx context.Context) error {
	for {
		latest, err := m.Flux.find(ctx, m.kind, m.key)
		if err != nil {
			return err
		}
		m.original = latest
		switch {
		case latest == nil:
			return nil
		case !m.isFenced():
			return errors.New("its fence has just been lifted, and Flux would delete its objects")
		case latest.GetDeletionTimestamp() == nil:
			version := latest.GetResourceVersion()
			err = m.Flux.client.Delete(ctx, latest, client.Preconditions{ResourceVersion: &version})
		case slices.Contains(latest.GetFinalizers(), fluxFinalizer):
			// For a suspended object its controller would do just this, but it may not be running.
			others := slices.DeleteFunc(latest.GetFinalizers(), func(name string) bool { return name == fluxFinalizer })
			err = mergePatch(ctx, m.Flux.client, latest, map[string]any{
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
func (m *move) deleteHelmChart(ctx context.Context, _ *Cluster) error {
	progress, _ := m.progress()
	if progress.HelmChart.Name == "" {
		return nil
	}
	kind := cmp.Or(progress.ChartKind, helmChartKind)
	chart, err := m.Flux.find(ctx, sourceKind(kind), progress.HelmChart)
	if err != nil || chart == nil {
		return err
	}
	return m.change("delete "+kind+" "+progress.HelmChart.String(), func() error {
		return client.IgnoreNotFound(m.Flux.client.Delete(ctx, chart))
	})
}

// deleteHelmRecords leaves no release for `helm uninstall`, or a HelmRelease of the same name, to act on.
func (m *move) deleteHelmRecords(ctx context.Context, target *Cluster) error {
	if m.kind != helmReleaseKind {
		return nil
	}
	var records metav1.PartialObjectMetadataList
	records.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := target.client.List(ctx, &records, client.InNamespace(m.record.StorageNamespace),
		client.MatchingLabels{"owner": "helm", "name": m.record.ReleaseName},
		client.MatchingFields{"type": "helm.sh/release.v1"})
	if err != nil {
		return fmt.Errorf("listing Helm's records: %w", err)
	}
	for _, record := range records.Items {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: record.Namespace, Name: record.Name}}
		err := m.change("delete Helm's record "+record.Name, func() error {
			return client.IgnoreNotFound(target.client.Delete(ctx, secret))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *move) removeFluxMarks(ctx context.Context, target *Cluster) error {
	return m.removeMarks(ctx, target, m.fluxMarks())
}

// plannedPowers returns what the Application's file says if that has any, and else what the conversion found.
func (m *move) plannedPowers() outdir.Powers {
	if powers := outdir.PowersOf(m.desired); powers.Automated != nil || len(powers.Finalizers) > 0 {
		return powers
	}
	return m.record.Adopted
}

// powers returns what the Application is to gain. It deletes nothing unless all that Flux keeps is protected.
func (m *move) powers(isProtected bool) outdir.Powers {
	powers := m.plannedPowers()
	if !isProtected && powers.Automated != nil {
		powers.Automated = powers.Automated.DeepCopy()
		powers.Automated.Prune = nil
	}
	// When it deletes an Application, Argo CD heeds Helm's mark, and not Flux's.
	if !isProtected && m.kind == kustomizationKind {
		powers.Finalizers = nil
	}
	if !isSynced(m.application) {
		// The user has accepted the difference, but not that it be synced or pruned away unseen.
		powers.Automated = nil
		m.findings.Hold(finding.NotSynced, m.atApplication(""), "The Application is not Synced.")
	}
	for _, hold := range m.record.Holds {
		// Start has already refused these, or been told to accept them. Now they only say why automated sync stays off.
		if hold.Severity == finding.Error {
			hold.Severity = finding.Warning
		}
		m.findings = append(m.findings, hold)
	}
	return powers
}

// empower changes nothing but the powers. The rest of the folder's Application may not have been verified.
func (m *move) empower(ctx context.Context, powers outdir.Powers) error {
	if err := m.updateFolder(powers); err != nil {
		return err
	}
	description := "give Application " + m.desired.Name + " its finalizer, and leave automated sync off"
	if (&argov1.SyncPolicy{Automated: powers.Automated}).IsAutomatedSyncEnabled() {
		description = "give Application " + m.desired.Name + " its finalizer, and switch automated sync on"
	}
	return m.change(description, func() error {
		return retryOnConflict(func() error {
			if err := m.loadApplication(ctx); err != nil || m.application == nil {
				return errors.Join(err, errors.New("the Application cannot be read"))
			}
			before := m.application.DeepCopy()
			powers.GiveTo(m.application)
			dropEnabled(m.application)
			delete(m.application.Annotations, cutoverAnnotation)
			// With this, the first `kubectl apply` of the folder can also remove a field.
			m.application.Annotations[corev1.LastAppliedConfigAnnotation] = jsontree.Canonical(map[string]any{
				"apiVersion": m.desired.APIVersion, "kind": m.desired.Kind, "spec": m.application.Spec,
			})
			wanted := outdir.PowersOf(m.application)
			err := m.Argo.client.Patch(ctx, m.application, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
			if err == nil && !equality.Semantic.DeepEqual(wanted, outdir.PowersOf(m.application)) {
				return errors.New("the cluster has not kept that, as happens if an admission webhook undoes it")
			}
			return err
		})
	})
}

func (m *move) updateFolder(powers outdir.Powers) error {
	if m.record.Finished {
		return nil
	}
	return m.change("update "+path.Join(m.Dir, outdir.ApplicationFile(m.desired.Name)), func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.folder.Finish(m.record, powers)
	})
}
