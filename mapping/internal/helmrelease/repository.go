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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
func (p *Projection) takeCredentialsFromURL(source fluxobject.Object) bool {
	at := source.At("/spec/url")
	address, err := url.Parse(p.Chart.URL)
	switch {
	case credentialParameter.MatchString(p.Chart.URL) && !p.settings.AllowSecretValues:
		p.Findings.Block(finding.SecretValues, at,
			"The URL has credentials in its query, and Argo CD can take those only from the Application, as plain text. "+
				"Give the source a user name and a password instead.")
		return false
	case err != nil && strings.Contains(p.Chart.URL, "://"):
		// A password with a slash in it hides from the parser, but not from Git.
		if strings.Contains(p.Chart.URL, "@") {
			p.Findings.Block(finding.InvalidInput, at, "The URL is not valid. Percent-encode its credentials, or move them to a Secret.")
			return false
		}
	case err != nil || address.User == nil:
	case address.Scheme == "ssh":
		// The user's name is part of the address, and Flux does not use a password here.
		p.Chart.URL = strings.Replace(p.Chart.URL, address.User.String()+"@", address.User.Username()+"@", 1)
	default:
		password, _ := address.User.Password()
		p.urlCredentials = map[string][]byte{"username": []byte(address.User.Username()), "password": []byte(password)}
		p.Chart.URL = redact.URLs(p.Chart.URL)
	}
	return true
}

// describeRepository reads the source's credentials, and gives the release a repository Secret if it needs one.
func (p *Projection) describeRepository(ctx context.Context, source fluxobject.Object) error {
	loginSecret := jsontree.Get[string](source.Object, "spec", "secretRef", "name")
	certSecret := jsontree.Get[string](source.Object, "spec", "certSecretRef", "name")
	p.needsLogin = loginSecret != "" || certSecret != "" || p.urlCredentials != nil
	keys := p.repositoryKeys(source)
	if !p.needsLogin && keys["enableOCI"] == "" && keys["insecureOCIForceHttp"] == "" {
		return nil
	}

	identity := strings.ToLower(source.GetKind()) + "-" + source.GetName()
	if p.source.IsOCI() && p.Chart.Name != "" {
		// In the native form, each chart of a HelmRepository has a URL of its own.
		identity += "-" + p.Chart.Name
	}
	p.Repository = &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: p.settings.ArgoNamespace,
			Name:      naming.UniqueApplication(source.GetNamespace(), identity),
			Labels:    map[string]string{repository.TypeLabel: "repository"},
		},
		StringData: keys,
	}
	// The answer for these fields has told the user that Argo CD cannot log in as Flux does.
	provider := cmp.Or(jsontree.Get[string](source.Object, "spec", "provider"), "generic")
	hasIdentity := provider != "generic" || jsontree.Get[string](source.Object, "spec", "serviceAccountName") != ""
	if hasIdentity && loginSecret == "" {
		repository.MarkUnfilled(p.Repository, p.usualKeys(source))
	}
	if loginSecret == "" && p.urlCredentials != nil {
		p.useCredentials(source.At("/spec/url"), "the URL", p.urlCredentials)
	}
	if err := p.addCredentials(ctx, source, "secretRef", loginSecret); err != nil {
		return err
	}
	return p.addCredentials(ctx, source, "certSecretRef", certSecret)
}

// repositoryKeys returns the keys that describe the repository. None of them is secret.
func (p *Projection) repositoryKeys(source fluxobject.Object) map[string]string {
	keys := map[string]string{
		"type": "helm", "url": p.source.RepoURL, "name": source.GetName(), "project": p.settings.Project,
	}
	switch {
	case p.Chart.Kind == fromGit:
		keys["type"] = "git"
	case p.source.IsOCI():
		keys["type"] = "oci"
	case p.Chart.Kind == fromOCI:
		keys["enableOCI"] = "true"
	}
	switch {
	case !p.Chart.PlainHTTP:
	case p.source.IsOCI() || p.settings.AtLeast(3, 5):
		keys["insecureOCIForceHttp"] = "true"
	default:
		p.Findings.Warn(finding.NoEquivalent, source.At("/spec/insecure"),
			"Before 3.1, Argo CD cannot reach a registry over plain HTTP. Give the registry TLS, or upgrade Argo CD.")
	}
	return keys
}

func (p *Projection) addCredentials(ctx context.Context, source fluxobject.Object, field, name string) error {
	if name == "" {
		return nil
	}
	secret, found, err := p.store.Find(ctx, "Secret", types.NamespacedName{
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
		p.askForKeys(at, "Secret "+name+" is absent or encrypted.", p.usualKeys(source))
	case len(data) == 0:
		// Most such Secrets hold only a CA, so the repository Secret may be complete as it is.
		p.Findings.Warn(finding.RepositoryCredentials, at, "Secret %s is absent or encrypted. "+
			"Put a CA from it into the ConfigMap argocd-tls-certs-cm, and a client "+
			"certificate under tlsClientCertData and tlsClientCertKey of Secret %s.", name, p.Repository.Name)
	case !p.useCredentials(at, "Secret "+name, data) && field == "secretRef":
		p.askForKeys(at, "Secret "+name+" has no login for this source that Argo CD can use.", p.usualKeys(source))
	}
	if data["ca.crt"] != nil || data["caFile"] != nil {
		p.Findings.Warn(finding.RepositoryCredentials, at, "A repository Secret cannot hold a CA. "+
			"Add the one from Secret %s to the ConfigMap argocd-tls-certs-cm, under the host's name.", name)
	}
	if data["known_hosts"] != nil {
		p.Findings.Warn(finding.RepositoryCredentials, at,
			"Add known_hosts from Secret %s to the ConfigMap argocd-ssh-known-hosts-cm, unless the host is there.", name)
	}
	return nil
}

// useCredentials gives them to the fetch, and on request to the repository Secret. It reports whether Argo CD can use any.
func (p *Projection) useCredentials(at report.Place, origin string, data map[string][]byte) bool {
	if p.Chart.Credentials == nil {
		p.Chart.Credentials = map[string][]byte{}
	}
	maps.Copy(p.Chart.Credentials, data)
	keys := p.argoCredentials(data)
	if p.settings.WriteCredentials {
		maps.Copy(p.Repository.StringData, keys)
	} else if len(keys) > 0 {
		p.askForKeys(at.See(finding.SetWriteCredentials), "The credentials in "+origin+" are copied only on request.", jsontree.Keys(keys))
	}
	return len(keys) > 0
}

func (p *Projection) askForKeys(at report.Place, cause string, keys []string) {
	p.Findings.Warn(finding.RepositoryCredentials, at,
		"%s Fill %s of Secret %s/%s, and apply it only then: without them it hides a working login for its URL.",
		cause, strings.Join(keys, " and "), p.Repository.Namespace, p.Repository.Name)
	repository.MarkUnfilled(p.Repository, keys)
}

// usualKeys guesses which keys a repository Secret needs, when the source's Secret does not show it.
func (p *Projection) usualKeys(source fluxobject.Object) []string {
	switch {
	case jsontree.Get[string](source.Object, "spec", "provider") == "github":
		return []string{"githubAppID", "githubAppInstallationID", "githubAppPrivateKey"}
	case strings.HasPrefix(p.Chart.URL, "ssh://"):
		return []string{"sshPrivateKey"}
	}
	return []string{"username", "password"}
}

// argoCredentials renames the keys of a Flux Secret to those of a repository Secret.
func (p *Projection) argoCredentials(data map[string][]byte) map[string]string {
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
		address := path.Join(strings.TrimPrefix(p.Chart.URL, "oci://"), p.Chart.Name)
		if login, err := dockerconfig.Login(config, address); err == nil {
			keys["username"], keys["password"] = login.Username, login.Password
		}
	}
	maps.DeleteFunc(keys, func(_, value string) bool { return value == "" })
	return keys
}
