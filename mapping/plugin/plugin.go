package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/diskcache"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/flux/access"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/kustomization"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// Options are what a plugin has beside its configuration.
type Options struct {
	// Cluster is the one that the plugin serves, and in which Argo CD runs. Without it, a render says what it could not know.
	Cluster *rest.Config
	// Tools fetch the charts. Their CacheDir keeps those, and the walk of each commit, encrypted, between renders.
	apprender.Tools
	// Offline fetches no Git or OCI source of a Kustomization.
	Offline bool
	// StandIns are for a render without the cluster: its Variables, Sources, Extra and Objects are used.
	StandIns fluxrepo.Options
}

// Plugin renders the Applications of one Flux entry. It is safe for concurrent use.
type Plugin struct {
	config   Config
	opts     Options
	settings *policy.Settings
	renderer *charts.Renderer
	// cluster is nil if there is none.
	cluster *cluster
	cache   *diskcache.Cache
}

// New returns an error for a configuration that is not valid. It makes no request yet.
func New(config Config, opts Options) (*Plugin, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	settings, err := kustomization.SettingsOf(config.options(), true)
	if err != nil {
		return nil, err
	}
	if opts.Fetcher == nil {
		opts.Fetcher = fetch.New(fetch.Options{Offline: opts.Offline})
	}
	p := &Plugin{config: config, opts: opts, settings: settings}
	if p.renderer, err = charts.NewRenderer(charts.Tools(opts.Tools)); err != nil || opts.Cluster == nil {
		return p, err
	}
	p.cache = diskcache.New(opts.CacheDir, "plugin", diskcache.DefaultBytes)
	p.cluster, err = connect(opts.Cluster)
	return p, err
}

// Revision is one state of the source that an Application points at.
type Revision struct {
	Files fs.FS
	// ID is the commit or the digest. It is empty for a working directory, whose walk is then not kept.
	ID string
}

// Rendering is what the plugin gives one Application.
type Rendering struct {
	// Objects have their Generated fields listed only in a render without a cluster, where those have placeholders.
	Objects []apprender.Object
	// Findings are no errors. They say where the Application differs from Flux, and what a render without a cluster could not know.
	Findings []finding.Finding
	// Chart is nil unless the Application is a HelmRelease's.
	Chart *Chart
}

// Chart is what a HelmRelease was rendered from.
type Chart struct {
	// Version has the build metadata that Flux has added, for as long as the chart is the one that Flux deployed.
	Name, Version string
	Values        map[string]any `json:"-"`
}

// ErrRefused is wrapped by the error for an Application that the plugin does not serve.
var ErrRefused = errors.New("the plugin refuses this Application")

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// Render returns the objects of an Application. Give it as the cluster has it: its status tells which hooks have run.
// No error quotes a Secret's value.
func (p *Plugin) Render(
	ctx context.Context, application *argov1.Application, revision Revision, cluster apprender.Capabilities,
) (*Rendering, error) {
	object, err := p.admit(application)
	if err != nil {
		return nil, err
	}
	r := &request{Plugin: p, application: withOneSource(application), revision: revision, capabilities: cluster}
	if err := r.openRepository(ctx); err != nil {
		return nil, err
	}
	u, err := r.unitOf(ctx, object)
	if err != nil {
		return nil, err
	}
	return r.render(ctx, u)
}

// request is one render.
type request struct {
	*Plugin
	application  *argov1.Application
	capabilities apprender.Capabilities
	// revision is that of the Application's source, and own that of the Flux repository. They are the same unless it points elsewhere.
	revision, own Revision
}

func (r *request) render(ctx context.Context, u *unit) (*Rendering, error) {
	if err := r.checkPlace(u); err != nil {
		return nil, err
	}
	if u.Object.Kind == policy.HelmReleaseKind {
		return r.renderRelease(ctx, u)
	}
	return r.renderKustomization(ctx, u)
}

func (r *request) pointsElsewhere() bool {
	source := r.application.Spec.Source
	return !r.config.isOwn(source.RepoURL, source.TargetRevision)
}

// openRepository fetches the Flux repository for an Application that Argo CD has given the files of another source.
func (r *request) openRepository(ctx context.Context) (err error) {
	if r.own = r.revision; !r.pointsElsewhere() {
		return nil
	}
	source := fetch.Source{Kind: fetch.Git, URL: r.config.RepoURL, Version: r.config.Revision}
	if namespace, name, isNamed := strings.Cut(r.config.GitSecret, "/"); isNamed && r.cluster != nil {
		secret, err := read.One(ctx, r.cluster.as(""), corev1.SchemeGroupVersion.WithKind("Secret"),
			types.NamespacedName{Namespace: namespace, Name: name})
		if secret == nil {
			return cmp.Or(err, fmt.Errorf("the Secret %s, which has the credentials for the Flux repository, does not exist", r.config.GitSecret))
		}
		source.Credentials = access.Credentials(fluxobject.Object{Unstructured: secret}.Values())
	}
	if r.own.Files, r.own.ID, err = r.renderer.Fetcher.Checkout(ctx, source); err != nil {
		return fmt.Errorf("fetching the Flux repository: %w", err)
	}
	return nil
}

// failure returns the error for the findings that rule a render out, or nil.
func failure(findings []finding.Finding) error {
	var causes []string
	isUnknown := true
	for _, f := range findings {
		if f.Severity == finding.Error {
			causes = append(causes, strings.TrimPrefix(f.String(), "error "))
			isUnknown = isUnknown && mayBeInCluster(f)
		}
	}
	if len(causes) == 0 {
		return nil
	}
	return blockedError{strings.Join(causes[:min(len(causes), 5)], " "), isUnknown}
}

// blockedError says why a Flux object gives no objects. mayBeInCluster is set if only something is missing that a cluster may have.
type blockedError struct {
	text           string
	mayBeInCluster bool
}

func (e blockedError) Error() string { return e.text }

func mayBeInCluster(f finding.Finding) bool {
	return slices.Contains([]string{finding.MissingValues, finding.UnresolvedVariable, finding.ForeignSource}, f.Code)
}
