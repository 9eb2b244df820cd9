package live

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/flux/helmrecord"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/mapping/plugin"
)

// pluginTree is the walk that all moves of a run render from.
type pluginTree struct {
	*plugin.Tree
	config plugin.Config
	commit string
	nodes  []*plugin.Node
}

// walkForPlugin reads Git, since that is the copy which the plugin gets.
func (r *verifier) walkForPlugin(ctx context.Context, v *verification) (tree pluginTree, err error) {
	if r.argoID != r.fluxID {
		return tree, errors.New("the plugin serves only the cluster in which Argo CD runs")
	}
	if tree.config, err = plugin.ReadConfig(r.folder.Root.FS(), outdir.PluginFile); err != nil {
		return tree, err
	}
	server := r.server
	server.Argo = v.argo
	source := argov1.ApplicationSource{RepoURL: tree.config.RepoURL, TargetRevision: tree.config.Revision}
	checkout, err := server.Checkouts.Open(ctx, server.Locate(source, tree.config.Projects[0]))
	if err != nil {
		return tree, err
	}
	p, err := plugin.New(tree.config, plugin.Options{Cluster: r.Argo.config, Tools: r.Tools})
	if err != nil {
		return tree, err
	}
	tree.commit = checkout.Commit
	if tree.Tree, err = p.Walk(ctx, plugin.Revision{Files: checkout.Files, ID: checkout.Commit}); err == nil {
		tree.nodes, err = tree.Nodes(ctx)
	}
	return tree, err
}

// renderOnPlugin returns the rendering, and those of its objects that Flux has too.
func (r *verifier) renderOnPlugin(ctx context.Context, v *verification) (*plugin.Rendering, []*manifest.Object, error) {
	tree, err := r.pluginTrees.get(outdir.PluginFile, func() (pluginTree, error) { return r.walkForPlugin(ctx, v) })
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(tree.nodes, func(node *plugin.Node) bool { return node.Application.Name == r.desired.Name })
	if i < 0 || tree.nodes[i].Kind != r.kind.Kind || tree.nodes[i].Namespace != r.key.Namespace || tree.nodes[i].Name != r.key.Name {
		return nil, nil, errors.New("what is in Git now gives it no Application of this name; push, or convert again")
	}
	// The first sync has to be with the parameters that the parent gives. Argo CD would take any others for a reason to sync again.
	current := tree.nodes[i].Application.DeepCopy()
	r.desired.Spec.Source, r.desired.Spec.Sources = current.Spec.Source, current.Spec.Sources
	application := r.adopting()
	if r.application != nil {
		application.UID, application.Status = r.application.UID, r.application.Status
	}
	rendering, err := tree.Render(ctx, application, apprender.Capabilities{APIVersions: v.capabilities.APIVersions})
	if err != nil {
		return nil, nil, err
	}
	if v.revisions = nil; argocd.Parameter(application.Spec.GetSourcePtrByIndex(0), argocd.ConfigRepositoryParameter) == "" {
		v.revisions = []string{tree.commit}
	}
	var objects []*manifest.Object
	for _, object := range rendering.Objects {
		if !plugin.IsOwn(object.Unstructured) {
			objects = append(objects, manifest.New(object.Object, object.Template, application.Spec.Destination.Namespace))
		}
	}
	return rendering, withTrueScope(v.target, objects), nil
}

// compareOnPlugin holds a release's render against what runs. It needs no rule, since the render has the live values.
func (r *verifier) compareOnPlugin(ctx context.Context, v *verification, record *helmrecord.Record) error {
	rendering, objects, err := r.renderOnPlugin(ctx, v)
	r.checkPermitted(v, objects)
	if err != nil {
		r.findings.Block(finding.RenderFailed, r.atApplication("/spec/source"),
			"The plugin cannot render the Application, so it was not compared with what runs: %v.", err)
		return ctx.Err()
	}
	if v.status.HasOtherValues(rendering.Chart.Values) {
		r.findings.Block(finding.ValuesDiffer, r.atOriginal("/spec/values"),
			"The release runs with other values than Git and the cluster have now. Let Flux apply the newest commit first.")
	}
	if running := v.status.RunningVersion; running != "" && running != rendering.Chart.Version {
		r.findings.Block(finding.VersionDiffers, r.atOriginal("/status/history"),
			"Flux has deployed the version %s, but the plugin gets %s. Let Flux upgrade first.", running, rendering.Chart.Version)
	}
	c := newComparison(r, v, objects, nil)
	c.asLive = func(stored *manifest.Object) *manifest.Object { return c.withKeptValues(ctx, v.target, stored) }
	// The plugin leaves out the CRDs of crds/ that exist, as Flux does.
	if err := c.compareWithDeployed(v.target, r.desired.Spec.Destination.Namespace, true, record); err != nil {
		return err
	}
	v.objects = objects
	return c.tryFirstSync(ctx, v)
}

// withKeptValues gives an object of Helm's record the fields in which the render only follows the live object,
// such as a password that was changed by hand, and the annotations by which the plugin protects it.
func (c *comparison) withKeptValues(ctx context.Context, target *Cluster, stored *manifest.Object) *manifest.Object {
	ours, stored := c.rendered[stored.Key], stored.AsStored()
	if ours == nil {
		return stored
	}
	live, _ := target.liveObject(ctx, ours) // The dry run of the first sync reports one that cannot be read.
	protective := map[string]any{}
	for key := range policy.Protection() {
		if value := ours.Annotation(key); value != "" {
			protective[key] = value
		}
	}
	var content any = jsontree.Merge(stored.Content, map[string]any{"metadata": map[string]any{"annotations": protective}})
	for _, field := range jsontree.ChangedFields(content, ours.Content) {
		value := jsontree.At(ours.Content, field)
		if live != nil && jsontree.Canonical(jsontree.At(live.Object, field)) == jsontree.Canonical(value) {
			content = jsontree.With(content, value, jsontree.Split(field)...)
		}
	}
	adjusted := *stored
	adjusted.Content = jsontree.Get[map[string]any](content)
	return &adjusted
}

// deletePluginRecord keeps a later cut-over from going by the state of one that was undone.
func (w *workloads) deletePluginRecord(ctx context.Context, target *Cluster) error {
	if !w.record.OnPlugin || w.kind != helmReleaseKind {
		return nil
	}
	record := &corev1.Secret{Namespace: w.record.StorageNamespace, Name: argocd.PluginRecordPrefix + w.record.ReleaseName}
	return w.change("delete the plugin's record "+record.Name, func() error { return client.IgnoreNotFound(target.client.Delete(ctx, record)) })
}

// leaveToParent gives up all fields of an Application that a parent renders. A field that the cut-over
// still owned would stay when the parent drops it, as that does with automated sync once Git suspends the object.
func (a *argoSide) leaveToParent(ctx context.Context) error {
	if err := a.updateFolder(outdir.Powers{}); err != nil {
		return err
	}
	return a.change("leave Application "+a.desired.Name+" to its parent "+a.record.RenderedBy, func() error {
		return retryOnConflict(func() error {
			current, err := a.Argo.find(ctx, argov1.ApplicationSchemaGroupVersionKind.GroupKind(), client.ObjectKeyFromObject(a.desired))
			if current == nil {
				return errors.Join(err, errors.New("the Application cannot be read"))
			}
			own := marks{annotations: []string{cutoverAnnotation}, managers: []string{fieldManager}}
			if err := mergePatch(ctx, a.Argo.client, current, own.removal(current)); err != nil {
				return err
			}
			return a.loadApplication(ctx)
		})
	})
}

// planHandOver comes once all have finished, so that each parent renders only once more.
func (p *planner) planHandOver() plan {
	if p.state() != StateFinished || p.record.RenderedBy == "" || p.DryRun {
		return plan{}
	}
	if p.record.Adopted.IsZero() || !outdir.PowersOf(p.application).IsZero() {
		return plan{}
	}
	return only(awaitPowers)
}

// awaitPowers has the parent see that Flux's object has gone. Its next sync then gives the Application its powers.
func (a *argoSide) awaitPowers(ctx context.Context) error {
	isAutomated, err := a.refreshedParents.get(a.record.RenderedBy, func() (bool, error) {
		parent := &argov1.Application{Namespace: a.desired.Namespace, Name: a.record.RenderedBy}
		err := mergePatch(ctx, a.Argo.client, parent, annotationPatch(argov1.AnnotationKeyRefresh, argov1.RefreshTypeHard))
		return parent.Spec.SyncPolicy != nil && parent.Spec.SyncPolicy.IsAutomatedSyncEnabled(), err
	})
	if err != nil {
		return fmt.Errorf("refreshing the parent %s: %w", a.record.RenderedBy, err)
	}
	if isAutomated {
		hasPowers, err := a.awaitApplication(ctx, "the parent to sync", func(application *argov1.Application) bool {
			return !outdir.PowersOf(application).IsZero()
		})
		if hasPowers || err != nil {
			return err
		}
	}
	a.findings.Warn(finding.NotSynced, a.atApplication(""),
		"The Application gets its automated sync and its finalizer only with the next sync of its parent. Sync %s.", a.record.RenderedBy)
	return nil
}

// fileOfApplication returns the path of the file that has the Application.
func (p *planner) fileOfApplication() string {
	switch {
	case !p.record.OnPlugin:
		return path.Join(p.Dir, outdir.ApplicationFile(p.desired.Name))
	case p.record.RenderedBy == "":
		return path.Join(p.Dir, outdir.RootFile)
	}
	return path.Join(p.Dir, outdir.PluginRecordFile)
}
