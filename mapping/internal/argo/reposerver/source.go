package reposerver

import (
	"path"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

// SourceOf returns where Argo CD fetches a source from, with the credentials that it has for that place.
// A source that the project forbids gets none.
func SourceOf(source argov1.ApplicationSource, project string, argo *argocd.Installation) fetch.Source {
	from := fetch.Source{URL: source.RepoURL, Chart: source.Chart, Version: source.TargetRevision}
	from.Anonymous = argo.Forbids(project, source.RepoURL)
	switch {
	case source.IsOCI():
		from.Kind, from.Chart = fetch.OCI, ""
	case source.Chart == "":
		from.Kind, from.Chart = fetch.Git, folderOf(source)
	case strings.Contains(source.RepoURL, "://"):
		from.Kind = fetch.HelmRepository
	default:
		from.Kind, from.URL = fetch.OCI, "oci://"+source.RepoURL
	}
	if secret := argo.Repository(source.RepoURL, project); secret != nil {
		from.PlainHTTP = repository.Value(secret, "insecureOCIForceHttp") == "true"
	}
	// Argo CD matches a credential template by the start of the URL, which another host or port can have too.
	secret := argo.Login(source.RepoURL, project)
	if secret != nil && repository.SameOrigin(repository.Value(secret, "url"), source.RepoURL) {
		from.Credentials = fetch.Credentials{
			Username:    repository.Value(secret, "username"),
			Password:    repository.Value(secret, "password"),
			BearerToken: repository.Value(secret, "bearerToken"),
			ClientCert:  []byte(repository.Value(secret, "tlsClientCertData")),
			ClientKey:   []byte(repository.Value(secret, "tlsClientCertKey")),
			SSHKey:      []byte(repository.Value(secret, "sshPrivateKey")),
			KnownHosts:  []byte(argo.KnownHosts["ssh_known_hosts"]),
		}
	}
	from.Credentials.CA = []byte(argo.CA(source.RepoURL))
	return from
}

// folderOf returns a source's folder as a path from the top of its repository.
func folderOf(source argov1.ApplicationSource) string { return path.Clean(source.Path) }
