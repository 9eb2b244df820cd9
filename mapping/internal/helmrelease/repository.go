package helmrelease

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"path"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/dockerconfig"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/redact"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/naming"
)

// credentialParameter matches a query that lets its bearer in, such as a shared access signature.
var credentialParameter = regexp.MustCompile(`(?i)[?&][\w-]*(?:token|sig|signature|key|password|secret|credential)=`)

// takeCredentialsFromURL keeps them out of the Application and its files, which go into Git. It reports whether that can be done.
func (s *chartSource) takeCredentialsFromURL(source fluxobject.Object) bool {
	at := source.At("/spec/url")
	address, err := url.Parse(s.Chart.URL)
	switch {
	case credentialParameter.MatchString(s.Chart.URL) && !s.settings.AllowSecretValues:
		s.Findings.Block(finding.SecretValues, at,
			"The URL has credentials in its query, and Argo CD can take those only from the Application, as plain text. "+
				"Give the source a user name and a password instead.")
		return false
	case err != nil && strings.Contains(s.Chart.URL, "://"):
		// A password with a slash in it hides from the parser, but not from Git.
		if strings.Contains(s.Chart.URL, "@") {
			s.Findings.Block(finding.InvalidInput, at, "The URL is not valid. Percent-encode its credentials, or move them to a Secret.")
			return false
		}
	case err != nil || address.User == nil:
	case address.Scheme == "ssh":
		// The user's name is part of the address, and Flux does not use a password here.
		s.Chart.URL = strings.Replace(s.Chart.URL, address.User.String()+"@", address.User.Username()+"@", 1)
	default:
		password, _ := address.User.Password()
		s.urlCredentials = map[string][]byte{"username": []byte(address.User.Username()), "password": []byte(password)}
		s.Chart.URL = redact.URLs(s.Chart.URL)
	}
	return true
}

// describeRepository reads the source's credentials, and gives the release a repository Secret if it needs one.
func (s *chartSource) describeRepository(ctx context.Context, source fluxobject.Object) error {
	loginSecret := jsontree.Get[string](source.Object, "spec", "secretRef", "name")
	certSecret := jsontree.Get[string](source.Object, "spec", "certSecretRef", "name")
	s.needsLogin = loginSecret != "" || certSecret != "" || s.urlCredentials != nil
	if s.settings.ForPlugin {
		return s.readCredentials(ctx, source, loginSecret, certSecret)
	}
	keys := s.repositoryKeys(source)
	if !s.needsLogin && keys["enableOCI"] == "" && keys["insecureOCIForceHttp"] == "" {
		return nil
	}

	identity := strings.ToLower(source.GetKind()) + "-" + source.GetName()
	if s.source.IsOCI() && s.Chart.Name != "" {
		// In the native form, each chart of a HelmRepository has a URL of its own.
		identity += "-" + s.Chart.Name
	}
	s.Repository = &corev1.Secret{
		APIVersion: "v1", Kind: "Secret",
		Namespace:  s.settings.ArgoNamespace,
		Name:       naming.UniqueApplication(source.GetNamespace(), identity),
		Labels:     map[string]string{repository.TypeLabel: "repository"},
		StringData: keys,
	}
	// The answer for these fields has told the user that Argo CD cannot log in as Flux does.
	provider := cmp.Or(jsontree.Get[string](source.Object, "spec", "provider"), "generic")
	hasIdentity := provider != "generic" || jsontree.Get[string](source.Object, "spec", "serviceAccountName") != ""
	if hasIdentity && loginSecret == "" {
		repository.MarkUnfilled(s.Repository, s.usualKeys(source))
	}
	if loginSecret == "" && s.urlCredentials != nil {
		s.useCredentials(source.At("/spec/url"), "the URL", s.urlCredentials)
	}
	if err := s.addCredentials(ctx, source, "secretRef", loginSecret); err != nil {
		return err
	}
	return s.addCredentials(ctx, source, "certSecretRef", certSecret)
}

// repositoryKeys returns the keys that describe the repository. None of them is secret.
func (s *chartSource) repositoryKeys(source fluxobject.Object) map[string]string {
	keys := map[string]string{
		"type": "helm", "url": s.source.RepoURL, "name": source.GetName(), "project": s.settings.Project,
	}
	switch {
	case s.Chart.Kind == fromGit:
		keys["type"] = "git"
	case s.source.IsOCI():
		keys["type"] = "oci"
	case s.Chart.Kind == fromOCI:
		keys["enableOCI"] = "true"
	}
	switch {
	case !s.Chart.PlainHTTP:
	case s.source.IsOCI() || s.settings.AtLeast(3, 5):
		keys["insecureOCIForceHttp"] = "true"
	default:
		s.Findings.Warn(finding.NoEquivalent, source.At("/spec/insecure"),
			"Before 3.1, Argo CD cannot reach a registry over plain HTTP. Give the registry TLS, or upgrade Argo CD.")
	}
	return keys
}

func (s *chartSource) addCredentials(ctx context.Context, source fluxobject.Object, field, name string) error {
	if name == "" {
		return nil
	}
	secret, found, err := s.store.Find(ctx, "Secret", types.NamespacedName{
		Namespace: source.GetNamespace(), Name: name,
	})
	if err != nil {
		return err
	}
	at := source.At("/spec/" + field)
	var data map[string][]byte
	if found && !finding.HasError(secret.Origin.Findings) {
		data = secret.Values()
	}
	switch {
	case len(data) == 0 && field == "secretRef":
		s.askForKeys(at, "Secret "+name+" is absent or encrypted.", s.usualKeys(source))
	case len(data) == 0:
		// Most such Secrets hold only a CA, so the repository Secret may be complete as it is.
		s.Findings.Warn(finding.RepositoryCredentials, at, "Secret %s is absent or encrypted. "+
			"Put a CA from it into the ConfigMap argocd-tls-certs-cm, and a client "+
			"certificate under tlsClientCertData and tlsClientCertKey of Secret %s.", name, s.Repository.Name)
	case !s.useCredentials(at, "Secret "+name, data) && field == "secretRef":
		s.askForKeys(at, "Secret "+name+" has no credentials for this source that Argo CD can use.", s.usualKeys(source))
	}
	if data["ca.crt"] != nil || data["caFile"] != nil {
		s.Findings.Warn(finding.RepositoryCredentials, at, "A repository Secret cannot hold a CA. "+
			"Add the one from Secret %s to the ConfigMap argocd-tls-certs-cm, under the host's name.", name)
	}
	if data["known_hosts"] != nil {
		s.Findings.Warn(finding.RepositoryCredentials, at,
			"Add known_hosts from Secret %s to the ConfigMap argocd-ssh-known-hosts-cm, unless the host is there.", name)
	}
	return nil
}

// useCredentials gives them to the fetch, and on request to the repository Secret. It reports whether Argo CD can use any.
func (s *chartSource) useCredentials(at report.Place, origin string, data map[string][]byte) bool {
	if s.Chart.Credentials == nil {
		s.Chart.Credentials = map[string][]byte{}
	}
	maps.Copy(s.Chart.Credentials, data)
	keys := s.argoCredentials(data)
	if s.settings.WriteCredentials {
		maps.Copy(s.Repository.StringData, keys)
	} else if len(keys) > 0 {
		s.askForKeys(at.See(finding.SetWriteCredentials), "The credentials in "+origin+" are copied only on request.", jsontree.Keys(keys))
	}
	return len(keys) > 0
}

func (s *chartSource) askForKeys(at report.Place, cause string, keys []string) {
	s.Findings.Warn(finding.RepositoryCredentials, at,
		"%s Fill %s of Secret %s/%s, and apply it only then: without them it hides working credentials for its URL.",
		cause, strings.Join(keys, " and "), s.Repository.Namespace, s.Repository.Name)
	repository.MarkUnfilled(s.Repository, keys)
}

// usualKeys guesses which keys a repository Secret needs, when the source's Secret does not show it.
func (s *chartSource) usualKeys(source fluxobject.Object) []string {
	switch {
	case jsontree.Get[string](source.Object, "spec", "provider") == "github":
		return []string{"githubAppID", "githubAppInstallationID", "githubAppPrivateKey"}
	case strings.HasPrefix(s.Chart.URL, "ssh://"):
		return []string{"sshPrivateKey"}
	}
	return []string{"username", "password"}
}

// argoCredentials renames the keys of a Flux Secret to those of a repository Secret.
func (s *chartSource) argoCredentials(data map[string][]byte) map[string]string {
	keys := map[string]string{
		"username":                   string(data["username"]),
		"password":                   string(data["password"]),
		"bearerToken":                string(data["bearerToken"]),
		"sshPrivateKey":              string(data["identity"]),
		"githubAppID":                string(data["githubAppID"]),
		"githubAppInstallationID":    string(data["githubAppInstallationID"]),
		"githubAppPrivateKey":        string(data["githubAppPrivateKey"]),
		"githubAppEnterpriseBaseUrl": string(data["githubAppBaseURL"]),
		"tlsClientCertData":          cmp.Or(string(data["tls.crt"]), string(data["certFile"])),
		"tlsClientCertKey":           cmp.Or(string(data["tls.key"]), string(data["keyFile"])),
	}
	if config := data[corev1.DockerConfigJsonKey]; config != nil {
		address := path.Join(strings.TrimPrefix(s.Chart.URL, "oci://"), s.Chart.Name)
		if login, err := dockerconfig.Login(config, address); err == nil {
			keys["username"], keys["password"] = login.Username, login.Password
		}
	}
	maps.DeleteFunc(keys, func(_, value string) bool { return value == "" })
	return keys
}
