package helmrelease

import (
	"cmp"
	"context"
	"maps"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/dockerconfig"
	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/repository"
	"github.com/argobridge/argobridge/naming"
)

// describeRepository reads the source's credentials, and gives the release a repository Secret if it needs one.
func (p *Projection) describeRepository(ctx context.Context, source fluxobject.Object) error {
	loginSecret := jsontree.Get[string](source.Object, "spec", "secretRef", "name")
	certSecret := jsontree.Get[string](source.Object, "spec", "certSecretRef", "name")
	p.needsLogin = loginSecret != "" || certSecret != ""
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
	warn := func(format string, args ...any) {
		p.Findings.Warn(finding.RepositoryCredentials, source.At("/spec/"+field), format, args...)
	}
	askFor := func(cause string, keys []string) {
		warn("%s Fill %s of Secret %s/%s, and apply it only then: without them it hides a working login for its URL.",
			cause, strings.Join(keys, " and "), p.Repository.Namespace, p.Repository.Name)
		repository.MarkUnfilled(p.Repository, keys)
	}

	var data map[string][]byte
	if found && !finding.HasError(secret.Origin.Findings) {
		data = secret.Values()
	}
	if len(data) == 0 {
		if field == "secretRef" {
			askFor("Secret "+name+" is absent or encrypted.", p.usualKeys(source))
		} else {
			// Most such Secrets hold only a CA, so the repository Secret may be complete as it is.
			warn("Secret %s is absent or encrypted. "+
				"Put a CA from it into the ConfigMap argocd-tls-certs-cm, and a client "+
				"certificate under tlsClientCertData and tlsClientCertKey of Secret %s.", name, p.Repository.Name)
		}
		return nil
	}
	if p.Chart.Credentials == nil {
		p.Chart.Credentials = map[string][]byte{}
	}
	maps.Copy(p.Chart.Credentials, data)

	switch keys := p.argoCredentials(data); {
	case len(keys) > 0 && p.settings.WriteCredentials:
		maps.Copy(p.Repository.StringData, keys)
	case len(keys) > 0:
		askFor("The credentials in Secret "+name+" are copied only on request.", jsontree.Keys(keys))
	case field == "secretRef":
		askFor("Secret "+name+" has no login for this source that Argo CD can use.", p.usualKeys(source))
	}
	if data["ca.crt"] != nil || data["caFile"] != nil {
		warn("A repository Secret cannot hold a CA. "+
			"Add the one from Secret %s to the ConfigMap argocd-tls-certs-cm, under the host's name.", name)
	}
	if data["known_hosts"] != nil {
		warn("Add known_hosts from Secret %s to the ConfigMap argocd-ssh-known-hosts-cm, unless the host is there.",
			name)
	}
	return nil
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
