package reposerver

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

// Environment is all that a render depends on besides the Application. Copy it to change a part for one render.
type Environment struct {
	Argo    *argocd.Installation
	Version argocd.Version
	// KubeVersion and APIVersions are the destination's.
	KubeVersion string
	APIVersions []string

	Charts    *charts.Renderer
	Checkouts *checkouts.Set
	Plugins   map[string]Plugin

	// Credentials and SubchartCredentials, if set, add the caller's own credentials where Argo CD has none yet.
	Credentials         func(*fetch.Source)
	SubchartCredentials func(context.Context, *fetch.Source) error
	// Confidential is set if the Application may hold a Secret's value, which no error may then quote.
	Confidential bool
	// SkipRemote builds a kustomization without its remote bases.
	SkipRemote bool
}

// New returns an environment for an installation without settings, in which every repository is fetched.
func New(tools charts.Tools, argoVersion, kubeVersion string, apiVersions []string) (Environment, error) {
	version, err := argocd.ParseVersion(argoVersion)
	if err != nil {
		return Environment{}, err
	}
	renderer, err := charts.NewRenderer(tools)
	e := Environment{
		Argo: &argocd.Installation{}, Version: version, KubeVersion: kubeVersion, APIVersions: apiVersions,
		Charts: renderer, Checkouts: checkouts.Fetching(renderer.Fetcher),
	}
	return e, cmp.Or(err, e.Validate())
}

// Validate returns an error for a Kubernetes version that Helm would refuse.
func (e Environment) Validate() error {
	if _, err := chartutil.ParseKubeVersion(e.KubeVersion); err != nil && e.KubeVersion != "" {
		return fmt.Errorf("invalid Kubernetes version: %w", err)
	}
	return nil
}

// Locate returns where Argo CD fetches a source from, with the credentials that it has for that place.
// A source that the project forbids gets none.
func (e Environment) Locate(source argov1.ApplicationSource, project string) fetch.Source {
	from := fetch.Source{URL: source.RepoURL, Chart: source.Chart, Version: source.TargetRevision}
	switch {
	case source.IsOCI():
		from.Kind, from.Chart = fetch.OCI, ""
	case source.Chart == "":
		from.Kind, from.Chart = fetch.Git, folderOf(source)
		if e.Version.AtLeast(3, 5) {
			from.TagPrefix = source.TagPrefix
		}
	case strings.Contains(source.RepoURL, "://"):
		from.Kind = fetch.HelmRepository
	default:
		from.Kind, from.URL = fetch.OCI, "oci://"+source.RepoURL
	}
	e.authorize(&from, source.RepoURL, project)
	if e.Credentials != nil {
		e.Credentials(&from)
	}
	return from
}

// authorize takes the URL as Argo CD spells it.
func (e Environment) authorize(from *fetch.Source, url, project string) {
	from.Anonymous = from.Anonymous || e.Argo.Forbids(project, url)
	// Argo CD matches a credential template by the start of the URL, which another host or port can have too.
	if secret := e.Argo.Login(url, project); secret != nil && repository.SameOrigin(repository.Value(secret, "url"), url) {
		from.Credentials = fetch.Credentials{
			Username:    repository.Value(secret, "username"),
			Password:    repository.Value(secret, "password"),
			BearerToken: repository.Value(secret, "bearerToken"),
			ClientCert:  []byte(repository.Value(secret, "tlsClientCertData")),
			ClientKey:   []byte(repository.Value(secret, "tlsClientCertKey")),
			SSHKey:      []byte(repository.Value(secret, "sshPrivateKey")),
			KnownHosts:  []byte(e.Argo.KnownHosts["ssh_known_hosts"]),
		}
	}
	if secret := e.Argo.Repository(url, project); secret != nil {
		from.PlainHTTP = repository.Value(secret, "insecureOCIForceHttp") == "true"
		from.Credentials.SkipTLSVerify = repository.Value(secret, "insecure") == "true"
	}
	if ca := e.Argo.CA(url); ca != "" {
		from.Credentials.CA = []byte(ca)
	}
}

// completeSubchart gives a chart's dependency what `helm dependency build` gets from the repo server.
func (e Environment) completeSubchart(ctx context.Context, subchart *fetch.Source, project string) error {
	for _, secret := range e.Argo.RepositorySecrets() {
		if name := repository.Value(secret, "name"); subchart.URL == "@"+name || subchart.URL == "alias:"+name {
			subchart.URL = repository.Value(secret, "url")
		}
	}
	// The Secret of a registry may spell its URL with or without the scheme.
	url := subchart.URL
	if bare := strings.TrimPrefix(url, "oci://"); e.Argo.Login(bare, project) != nil || e.Argo.Repository(bare, project) != nil {
		url = bare
	}
	e.authorize(subchart, url, project)
	if e.SubchartCredentials == nil {
		return nil
	}
	return e.SubchartCredentials(ctx, subchart)
}

// folderOf returns a source's directory as a path from the top of its repository.
func folderOf(source argov1.ApplicationSource) string { return path.Clean(source.Path) }
