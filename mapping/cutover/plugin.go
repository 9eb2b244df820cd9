package cutover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/parallel"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/kustomization"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/mapping/plugin"
)

// PluginOptions say how to move a repository onto the plugin. Entry and Image have to be set.
type PluginOptions struct {
	// Entry is the directory of the Checkout that the cluster is bootstrapped from.
	Entry string
	// Cluster, if set, is read as the plugin will read it. Without it, StandIns supply what only the cluster has.
	Cluster  *rest.Config
	StandIns fluxrepo.Options
	// Offline fetches no Git or OCI source of a Kustomization.
	Offline bool
	// StayManual keeps automated sync off after the cut-over too.
	StayManual bool
	// Image is that of the sidecar and the refresher.
	Image string
}

// toPlugin is one call of [ConvertToPlugin].
type toPlugin struct {
	Options
	PluginOptions
}

// onPlugin is what a migration to the plugin has beside its outcomes.
type onPlugin struct {
	image string
	files map[string][]byte
	nodes []*plugin.Node
}

// ConvertToPlugin gives each Kustomization and HelmRelease of an entry an Application on package plugin, and renders each as that
// will. It writes nothing. [Migration.Write] then writes the root Application, and what installs the plugin.
// Of the options, Checkout, Dir, Root and Git.URL have to be set.
func ConvertToPlugin(ctx context.Context, options Options, pluginOptions PluginOptions) (Migration, error) {
	opts := toPlugin{options, pluginOptions}
	config, err := opts.config()
	if err != nil {
		return Migration{}, err
	}
	tree, err := opts.walk(ctx, config)
	// The accounts decide on the projects, and those on what the walk may read, so it takes up to three walks to agree.
	for i := 0; i < 3 && err == nil; i++ {
		completed := completed(config, tree)
		if jsontree.Canonical(completed) == jsontree.Canonical(config) {
			break
		}
		config = completed
		tree, err = opts.walk(ctx, config)
	}
	if err != nil {
		return Migration{}, err
	}

	m := Migration{Source: tree.Source(), Projects: tree.Projects(), Kustomizations: []*Kustomization{}, plugin: &onPlugin{image: opts.Image}}
	if m.plugin.nodes, err = tree.Nodes(ctx); err != nil {
		return Migration{}, err
	}
	prove := func(node *plugin.Node) (any, error) { return nil, opts.prove(ctx, tree, node) }
	if _, err = parallel.Map(ctx, m.plugin.nodes, prove); err != nil {
		return Migration{}, err
	}
	for _, node := range m.plugin.nodes {
		if outcome := node.Decided(); node.Kind == policy.HelmReleaseKind {
			m.Releases = append(m.Releases, outcome)
		} else {
			m.Kustomizations = append(m.Kustomizations, &Kustomization{
				Namespace: node.Namespace, Name: node.Name, Application: outcome.Application, Repository: node.Repository, Findings: outcome.Findings,
			})
		}
	}
	m.Root = m.plugin.nodes[0].Application.DeepCopy()
	if opts.Sync == mapping.SyncAdopt {
		policy.Disarm(m.Root)
	}
	m.plugin.files, err = tree.Files(opts.Image)
	return m, err
}

func (o toPlugin) config() (plugin.Config, error) {
	top := cmp.Or(worktree.Top(worktree.RealPath(o.Checkout)), worktree.RealPath(o.Checkout))
	switch {
	case o.Entry == "" || o.Dir == "" || o.Root == "" || o.Git.URL == "" || o.Image == "":
		return plugin.Config{}, errors.New("the plugin needs an entry, an output directory, a name for the root, the repository's URL and an image")
	case o.DestinationName != "" || o.DestinationServer != "":
		return plugin.Config{}, errors.New("the plugin serves only the cluster in which Argo CD runs, so it takes no other destination")
	case top != worktree.RealPath(o.Checkout):
		return plugin.Config{}, fmt.Errorf("the plugin reads the whole repository, so give its top, which is %s", top)
	}
	return plugin.Config{
		RepoURL: o.Git.URL, Revision: cmp.Or(o.Git.Revision, "HEAD"), Entry: path.Clean(o.Entry), Root: o.Root,
		File: path.Join(cmp.Or(o.Git.Path, pathInRepository(o.Dir, top)), outdir.PluginFile), Projects: []string{cmp.Or(o.Project, "default")},
		ArgoNamespace: o.ArgoNamespace, ArgoVersion: o.ArgoVersion, Tracking: o.Tracking,
		ManualSync: o.StayManual || o.Sync == mapping.SyncManual,
		NoPrune:    o.NoPrune, ServerSideApply: o.ServerSideApply, QualifyNames: o.QualifyNames, ClusterName: o.ClusterName,
		HarnessEnvironment: o.HarnessEnvironment, ExtraRules: o.ExtraRules,
	}, nil
}

func (o toPlugin) walk(ctx context.Context, config plugin.Config) (*plugin.Tree, error) {
	p, err := plugin.New(config, plugin.Options{Cluster: o.Cluster, Tools: o.Tools, Offline: o.Offline || o.NoRender, StandIns: o.StandIns})
	if err != nil {
		return nil, err
	}
	return p.Walk(ctx, plugin.Revision{Files: worktree.Open(o.Checkout, worktree.Options{})})
}

// completed adds to a configuration what a walk has shown.
func completed(config plugin.Config, tree *plugin.Tree) plugin.Config {
	set := tree.Source()
	accounts := kustomization.AccountsIn(set.Builds())
	config.DefaultServiceAccounts, config.AdminServiceAccounts = accounts.Defaults, accounts.Admins
	config.Projects, config.Sources = slices.Clone(config.Projects[:1]), nil
	for _, project := range tree.Projects() {
		config.Projects = append(config.Projects, project.Name)
	}
	for _, build := range set.Builds() {
		source, _ := set.Declared(schema.GroupKind{Group: sourcev1.GroupVersion.Group, Kind: build.Source.Kind},
			types.NamespacedName{Namespace: build.Source.Namespace, Name: build.Source.Name})
		if source == nil || build.Source.Kind != sourcev1.GitRepositoryKind {
			continue
		}
		url, secret := jsontree.Get[string](source.Object, "spec", "url"), jsontree.Get[string](source.Object, "spec", "secretRef", "name")
		switch {
		case build.Location.Own && secret != "":
			config.GitSecret = source.GetNamespace() + "/" + secret
		case !build.Location.Own && secret == "" && strings.HasPrefix(url, "http") && !strings.Contains(url, "@"):
			// Argo CD can read a public repository, and then follows its commits itself.
			config.Sources = slices.Compact(slices.Sorted(slices.Values(append(config.Sources, url))))
		}
	}
	return config
}

// prove renders an Application, and adds to its findings what that shows.
func (o toPlugin) prove(ctx context.Context, tree *plugin.Tree, node *plugin.Node) error {
	var findings report.List
	at := report.Place{Object: finding.Object{Kind: node.Kind, Namespace: node.Namespace, Name: node.Name}}
	switch {
	case finding.HasError(node.Findings):
	case o.NoRender && node.Kind == policy.HelmReleaseKind:
		findings.Inform(finding.NotChecked, at, "The chart was not rendered. The cut-over renders it before it changes anything.")
	default:
		if _, err := tree.Render(ctx, policy.Disarmed(node.Application), o.Capabilities); err != nil {
			findings.Fail(finding.RenderFailed, at, "The plugin cannot render it: %s.", strings.TrimSuffix(err.Error(), "."))
		}
	}
	node.Findings = finding.Sorted(append(node.Findings, findings...))
	return ctx.Err()
}
