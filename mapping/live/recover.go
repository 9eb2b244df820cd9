package live

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/shell"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/tracking"
)

// recoverApplication makes the Application anew if someone has deleted it after the Flux object had gone, which leaves
// the workloads without an owner. A wrong context looks the same, so the live objects have to show that Argo CD synced them.
func (m *move) recoverApplication(ctx context.Context) error {
	if m.record.Finished && m.record.RenderedBy != "" {
		m.findings.Inform(finding.NotCompared, m.atOriginal(""), "It has left Git, or its parent %s has not made it anew yet.", m.record.RenderedBy)
		return nil
	}
	if m.record.Finished {
		m.reportUnknown("If the Application was deleted after finish, `kubectl apply -f " +
			shell.Word(m.fileOfApplication()) + "` takes the objects over again.")
		return nil
	}
	v := &verification{}
	if err := m.checkSurroundings(ctx, v); err != nil || m.refused() {
		return err
	}
	objects, err := m.objectsOfApplication(ctx, v)
	if err != nil {
		m.reportUnknown("If the Application was deleted during finish, it has to render here to be made anew, and it does not: " +
			m.quote(err.Error()))
		return nil
	}
	wasSynced, err := m.hasMarkedObject(ctx, v, objects)
	if err != nil {
		return err
	}
	if !wasSynced {
		m.reportUnknown("No object there has been synced by this Application.")
		return nil
	}
	return m.applyAdopting(ctx, progress{
		FluxCluster: m.fluxID, TargetCluster: v.targetID, Kustomization: m.record.Parent(), Synced: true, Finishing: true,
	})
}

func (r *verifier) objectsOfApplication(ctx context.Context, v *verification) ([]*manifest.Object, error) {
	if r.kind == kustomizationKind || r.record.OnPlugin {
		return r.build(ctx, v)
	}
	rendered, err := r.render(ctx, v)
	if err != nil {
		return nil, err
	}
	return rendered.objects, nil
}

// hasMarkedObject reports whether Argo CD has written one of these objects for the Application.
func (r *verifier) hasMarkedObject(ctx context.Context, v *verification, objects []*manifest.Object) (bool, error) {
	marks, err := tracking.ConfigFrom(v.argo.Namespace, v.argo.Config)
	if err != nil {
		return false, err
	}
	for _, object := range objects {
		if object.Name == "" {
			continue
		}
		live, err := v.target.liveObject(ctx, object)
		if err != nil {
			return false, err
		}
		if live == nil || !isManagedBy(live, argoManager) {
			continue
		}
		if owner, _ := marks.Read(live); owner == client.ObjectKeyFromObject(r.desired) {
			return true, nil
		}
	}
	return false, nil
}
