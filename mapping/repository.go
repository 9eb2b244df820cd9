package mapping

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/dockerconfig"
	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/naming"
)

// describeRepository reads the source's credentials, and gives the release a repository Secret if it needs one.
func (r *Release) describeRepository(ctx context.Context, source input) error {
	c := r.Chart
	secretName := jsontree.Get[string](source.Object, "spec", "secretRef", "name")
	certName := jsontree.Get[string](source.Object, "spec", "certSecretRef", "name")
	keys := map[string]string{"type": "helm", "url": r.repositoryURL, "name": source.ref.Name, "project": r.settings.Project}
	switch {
	case c.Kind == SourceGit:
		keys["type"] = "git"
	case r.nativeOCI:
		keys["type"] = "oci"
	case c.Kind == SourceOCI:
		keys["enableOCI"] = "true"
	}
	if c.PlainHTTP && (r.nativeOCI || r.settings.since(5)) {
		keys["insecureOCIForceHttp"] = "true"
	} else if c.PlainHTTP {
		r.report(finding.NoEquivalent, finding.Warning, source, "/spec/insecure",
			"Before 3.1, Argo CD cannot reach a registry over plain HTTP. Give the registry TLS, or upgrade Argo CD.")
	}
	r.needsLogin = secretName != "" || certName != ""
	if !r.needsLogin && keys["enableOCI"] == "" && keys["insecureOCIForceHttp"] == "" {
		return nil
	}
	identity := strings.ToLower(source.ref.Kind) + "-" + source.ref.Name
	if r.nativeOCI && c.Name != "" {
		identity += "-" + c.Name // each chart of the HelmRepository has a URL of its own
	}
	r.Repository = &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: r.settings.ArgoNamespace, Name: naming.UniqueApplication(source.ref.Namespace, identity),
			Labels: map[string]string{"argocd.argoproj.io/secret-type": "repository"},
		},
		StringData: keys,
	}
	if err := r.addCredentials(ctx, source, "secretRef", secretName); err != nil {
		return err
	}
	return r.addCredentials(ctx, source, "certSecretRef", certName)
}

func (r *Release) addCredentials(ctx context.Context, source input, field, name string) error {
	if name == "" {
		return nil
	}
	secret, found, err := r.get(ctx, "Secret", types.NamespacedName{Namespace: source.ref.Namespace, Name: name})
	if err != nil {
		return err
	}
	tell := func(format string, args ...any) {
		r.report(finding.RepositoryCredentials, finding.Warning, source, "/spec/"+field, format, args...)
	}
	target := r.Repository.Namespace + "/" + r.Repository.Name
	var data map[string][]byte
	if found && !finding.HasError(secret.origin.Findings) {
		data = readableData(secret)
	}
	if len(data) == 0 {
		tell("Secret %s is absent or encrypted. Fill %s of Secret %s yourself.", name, r.usualKeys(field), target)
		return nil
	}
	if r.Chart.Credentials == nil {
		r.Chart.Credentials = map[string][]byte{}
	}
	maps.Copy(r.Chart.Credentials, data)
	if keys := r.argoCredentials(data); len(keys) > 0 && r.settings.WriteCredentials {
		maps.Copy(r.Repository.StringData, keys)
	} else if len(keys) > 0 {
		tell("Fill %s of Secret %s from Secret %s, or convert with --write-credentials.", strings.Join(jsontree.Keys(keys), ", "), target, name)
	} else if field == "secretRef" {
		tell("Secret %s has no login for this source that Argo CD can use. Fill %s of Secret %s yourself.", name, r.usualKeys(field), target)
	}
	if data["ca.crt"] != nil || data["caFile"] != nil {
		tell("A repository Secret cannot hold a CA. Add the one from Secret %s to the ConfigMap argocd-tls-certs-cm, under the host's name.", name)
	}
	if data["known_hosts"] != nil {
		tell("Add known_hosts from Secret %s to the ConfigMap argocd-ssh-known-hosts-cm, unless the host is there.", name)
	}
	return nil
}

func (r *Release) usualKeys(field string) string {
	switch {
	case field == "certSecretRef":
		return "tlsClientCertData and tlsClientCertKey (a CA goes into argocd-tls-certs-cm)"
	case strings.HasPrefix(r.Chart.URL, "ssh://"):
		return "sshPrivateKey"
	}
	return "username and password"
}

// argoCredentials renames the keys of a Flux Secret to those of a repository Secret.
func (r *Release) argoCredentials(data map[string][]byte) map[string]string {
	keys := map[string]string{}
	for flux, argo := range map[string]string{
		"username": "username", "password": "password", "bearerToken": "bearerToken", "identity": "sshPrivateKey",
		"githubAppID": "githubAppID", "githubAppInstallationID": "githubAppInstallationID",
		"githubAppPrivateKey": "githubAppPrivateKey", "githubAppBaseURL": "githubAppEnterpriseBaseUrl",
	} {
		keys[argo] = string(data[flux])
	}
	keys["tlsClientCertData"] = cmp.Or(string(data["tls.crt"]), string(data["certFile"]))
	keys["tlsClientCertKey"] = cmp.Or(string(data["tls.key"]), string(data["keyFile"]))
	if config := data[corev1.DockerConfigJsonKey]; config != nil {
		host, _, _ := strings.Cut(strings.TrimPrefix(r.Chart.URL, "oci://"), "/")
		if login, err := dockerconfig.Login(config, host); err == nil {
			keys["username"], keys["password"] = login.Username, login.Password
		}
	}
	maps.DeleteFunc(keys, func(_, value string) bool { return value == "" })
	return keys
}

// dataKey returns one value of a ConfigMap or a Secret, and where it stands.
func dataKey(in input, key string) (value, pointer string, err error) {
	for _, field := range []string{"stringData", "data"} {
		raw, ok := jsontree.Lookup(in.Object, field, key)
		if !ok {
			continue
		}
		pointer = jsontree.Child("/"+field, key)
		value, isText := raw.(string)
		if !isText && raw != nil {
			return "", pointer, errors.New("the value is not text; quote it")
		}
		if in.ref.Kind == "Secret" && field == "data" && !strings.HasPrefix(value, sopsMark) {
			decoded, err := base64.StdEncoding.DecodeString(value)
			if err != nil {
				return "", pointer, errors.New("the value is not base64; move it to stringData")
			}
			value = string(decoded)
		}
		return value, pointer, nil
	}
	return "", "", nil
}

// readableData returns the keys of a Secret, or nothing if any is encrypted.
func readableData(secret input) map[string][]byte {
	data := map[string][]byte{}
	for _, field := range []string{"data", "stringData"} {
		for key := range jsontree.Get[map[string]any](secret.Object, field) {
			value, _, err := dataKey(secret, key)
			if err != nil || strings.Contains(value, sopsMark) {
				return nil
			}
			data[key] = []byte(value)
		}
	}
	return data
}
