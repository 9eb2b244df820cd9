package plugin

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/kustomization"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// unit is all that the render of one Application needs of a walk. With it, that render does not grow with the repository.
type unit struct {
	Object finding.Object
	// File has that object.
	File string
	// Application has the name, the project, the wave and the source. That of a Kustomization has its sync policy and its rules too.
	Application *argov1.Application
	// Tenant is the account to read as, or "".
	Tenant   string
	Interval time.Duration
	Findings []finding.Finding
	// Applied are the objects of a Kustomization.
	Applied []*unstructured.Unstructured
	// Declared has a HelmRelease, and then all that Git has of what that refers to.
	Declared []declared
	// Children are the units whose Applications this one renders. They have neither Applied nor Children.
	Children []*unit
	// Unknown names the Kustomizations of tenants whose children this one renders too, and which have failed.
	Unknown []string
}

// declared is an object in Git, with what the walk has found about it.
type declared struct {
	Object                     *unstructured.Unstructured
	File                       string
	Findings                   []finding.Finding
	IsConfidential, IsFollowed bool
}

// run walks the repository, and names and orders all Applications.
func (w *walk) run(ctx context.Context) (*Tree, error) {
	opts := w.opts.StandIns
	opts.Runtime, opts.AllowSecretValues, opts.Cluster, opts.FindOtherEntries = w, true, w.Cluster(nil), false
	if opts.Fetcher = w.renderer.Fetcher; w.opts.Offline {
		opts.Fetcher = nil
	}
	set, err := fluxrepo.WalkFS(ctx, w.own.Files, w.config.Entry, opts)
	if err != nil {
		return nil, err
	}
	input := kustomization.Input{Source: set, Options: w.config.options(), Impersonation: true}
	input.Plugin = &kustomization.Plugin{Root: w.config.Root, Accounts: w.config.accounts()}
	if input.Applications, err = w.existing(ctx, set); err != nil {
		return nil, err
	}
	if input.Impersonation, err = w.impersonates(ctx); err != nil {
		return nil, err
	}
	input.Releases = w.nameReleases(set, input.Applications)
	projections, tenants, err := kustomization.ProjectAll(ctx, input)
	if err != nil {
		return nil, err
	}

	t := &Tree{plugin: w.Plugin, revision: w.own, set: set, byObject: map[finding.Object]*unit{}, hasStandIns: w.hasStandIns}
	for _, p := range projections {
		t.add(&unit{
			Object: p.Place.Object, Application: p.Application, Tenant: w.tenantOf(p.Object), Interval: intervalOf(p.Object),
			Findings: slices.Concat(p.Findings, refusalOfRemote(p.Object, p.Build())), Applied: p.Objects(),
		})
	}
	for i, helmRelease := range set.Input().HelmReleases {
		u := &unit{Object: finding.ObjectOf(helmRelease), Application: input.Releases[i].Application, Tenant: w.tenantOf(helmRelease)}
		refusal := refusalOfRemote(helmRelease, fluxrepo.Build{KubeConfig: set.Origin(helmRelease).KubeConfig})
		u.Findings = slices.Concat(input.Releases[i].Findings, refusal)
		if u.Declared, u.Interval, err = w.gather(ctx, set, helmRelease); err != nil {
			return nil, err
		}
		t.add(u)
	}
	w.link(t, projections)
	t.projects, t.repository = tenants.Projects(), projections[0].Repository
	return t, nil
}

func (t *Tree) add(u *unit) {
	t.units, t.byObject[u.Object] = append(t.units, u), u
	// Even one that is refused stays in this cluster, where its render says why.
	u.Application.Spec.Destination.Server, u.Application.Spec.Destination.Name = argocd.InClusterServer, ""
}

func refusalOfRemote(object *unstructured.Unstructured, build fluxrepo.Build) (findings report.List) {
	if build.KubeConfig.Name != "" || jsontree.At(object.Object, "/spec/kubeConfig") != nil {
		findings.Block(finding.OtherCluster, report.Place{Object: finding.ObjectOf(object), Field: "/spec/kubeConfig"},
			"Flux deploys this to another cluster, and the plugin serves only its own. Give it a plain Application, and take it out of the entry.")
	}
	return findings
}

// existing returns the Applications whose names are kept or taken. The root's name is taken in any case.
func (w *walk) existing(ctx context.Context, set *fluxrepo.Set) ([]*unstructured.Unstructured, error) {
	root := &unstructured.Unstructured{}
	root.SetName(w.config.Root)
	existing := append([]*unstructured.Unstructured{root}, set.Input().Applications...)
	if w.cluster == nil {
		return append(existing, w.converted()...), nil
	}
	live, err := read.All(ctx, w.cluster.as(""), argov1.ApplicationSchemaGroupVersionKind, client.InNamespace(w.settings.ArgoNamespace))
	for i := range live {
		// One that the plugin does not render may have edits of its own, and keeps its name to itself.
		if !argocd.NamesPlugin(live[i]) {
			live[i].SetAnnotations(nil)
		}
		existing = append(existing, live[i])
	}
	return existing, err
}

// converted returns the Applications that the conversion has noted. Without a cluster they stand for those that are live.
func (w *walk) converted() (applications []*unstructured.Unstructured) {
	dir, err := fs.Sub(w.own.Files, path.Dir(path.Dir(w.config.File)))
	if err != nil {
		return nil
	}
	record, _ := outdir.ReadPluginRecord(dir) // The file may have been removed after the cut-over.
	for _, move := range record.Moves {
		if application, err := mapping.Manifest(move.Application); err == nil {
			applications = append(applications, application)
		}
	}
	return applications
}

func (w *walk) impersonates(ctx context.Context) (bool, error) {
	if w.cluster == nil || len(w.config.Projects) == 1 {
		return true, nil
	}
	config := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap"}}
	err := w.Cluster(nil).Get(ctx, types.NamespacedName{Namespace: w.settings.ArgoNamespace, Name: argocd.ConfigName}, config)
	return jsontree.Get[string](config.Object, "data", "application.sync.impersonation.enabled") == "true", client.IgnoreNotFound(err)
}

// nameReleases gives each release an Application with no more than its name. The rest may depend on the cluster, and waits for a render.
func (w *walk) nameReleases(set *fluxrepo.Set, existing []*unstructured.Unstructured) []*mapping.Release {
	helmReleases := set.Input().HelmReleases
	subjects, releases := make([]*policy.Subject, len(helmReleases)), make([]*mapping.Release, len(helmReleases))
	for i, helmRelease := range helmReleases {
		subjects[i] = &policy.Subject{Place: report.Place{Object: finding.ObjectOf(helmRelease)}}
	}
	policy.AssignClusters(subjects, w.settings)
	policy.AssignNames(subjects, existing, w.settings)
	for i, subject := range subjects {
		target := jsontree.Get[string](helmReleases[i].Object, "spec", "targetNamespace")
		subject.StartApplication(cmp.Or(target, subject.Key().Namespace), w.settings)
		releases[i] = &mapping.Release{Namespace: subject.Key().Namespace, Name: subject.Key().Name, Application: subject.Application}
	}
	if w.config.HarnessEnvironment != "" {
		policy.LabelForHarness(subjects, w.config.HarnessEnvironment)
	}
	return releases
}

// gather returns a HelmRelease with the objects in Git that its projection asks for, and the shortest interval among them.
func (w *walk) gather(ctx context.Context, set *fluxrepo.Set, helmRelease *unstructured.Unstructured) ([]declared, time.Duration, error) {
	var all []declared
	interval := longestLifetime
	note := func(kind schema.GroupVersionKind, name types.NamespacedName) *unstructured.Unstructured {
		object, isFollowed := set.Declared(kind.GroupKind(), name)
		if object != nil {
			origin := set.Origin(object)
			all = append(all, declared{object, origin.File, origin.Findings, origin.Confidential, isFollowed})
			interval = min(interval, intervalOf(object))
		}
		return object
	}
	note(helmRelease.GroupVersionKind(), client.ObjectKeyFromObject(helmRelease))
	inGit := getter(func(_ context.Context, kind schema.GroupVersionKind, name types.NamespacedName) (*unstructured.Unstructured, error) {
		return note(kind, name), nil
	})
	_, err := w.projectWith(ctx, helmRelease, nil, inGit, func(*unstructured.Unstructured) fluxobject.Origin { return fluxobject.Origin{} })

	// The subcharts of a chart in Git take their credentials from the HelmRepositories beside its source.
	for _, source := range slices.Clone(all) {
		if source.Object.GetKind() != sourcev1.GitRepositoryKind {
			continue
		}
		repositories := unstructured.UnstructuredList{}
		repositories.SetGroupVersionKind(sourcev1.GroupVersion.WithKind(sourcev1.HelmRepositoryKind + "List"))
		err = cmp.Or(err, set.List(ctx, &repositories, client.InNamespace(source.Object.GetNamespace())))
		for _, repository := range repositories.Items {
			for _, field := range []string{"secretRef", "certSecretRef"} {
				if name := jsontree.Get[string](repository.Object, "spec", field, "name"); name != "" {
					note(repository.GroupVersionKind(), client.ObjectKeyFromObject(&repository))
					note(corev1.SchemeGroupVersion.WithKind("Secret"), types.NamespacedName{Namespace: repository.GetNamespace(), Name: name})
				}
			}
		}
	}
	return all, interval, err
}
