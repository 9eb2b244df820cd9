// Package repository knows Argo CD's repository Secrets.
//
// Argo CD uses one Secret for a URL, and takes any if there are several. So a
// Secret that lacks its credentials hides a working one, and breaks Applications that
// have nothing to do with it. Such a Secret is marked unfilled, and never applied.
package repository

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argobridge/argobridge/naming"
)

// TypeLabel makes a Secret a repository, a credential template or a cluster for Argo CD.
const TypeLabel = "argocd.argoproj.io/secret-type"

// fillAnnotation lists the keys that a person has to fill.
const fillAnnotation = "argobridge.github.io/fill"

// MarkUnfilled notes that a Secret does not work until it has these keys.
func MarkUnfilled(secret *corev1.Secret, keys []string) {
	all := slices.Concat(strings.Fields(secret.Annotations[fillAnnotation]), keys)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, fillAnnotation, strings.Join(all, " "))
}

// MissingKeys returns the keys that a person has yet to fill.
func MissingKeys(secret *corev1.Secret) []string {
	return slices.DeleteFunc(strings.Fields(secret.Annotations[fillAnnotation]), func(key string) bool {
		return Value(secret, key) != ""
	})
}

// Value returns the value of a key, from either stringData or data.
func Value(secret *corev1.Secret, key string) string {
	return cmp.Or(secret.StringData[key], string(secret.Data[key]))
}

// URL returns the Secret's URL in a form in which it can be compared.
func URL(secret *corev1.Secret) string { return Normalize(Value(secret, "url")) }

// Normalize makes the spellings of a URL equal that Argo CD takes for one.
// Unlike naming.CanonicalURL it keeps the scheme, since SSH and HTTPS need other credentials.
func Normalize(url string) string {
	scheme, _, found := strings.Cut(url, "://")
	switch {
	case !found && strings.Contains(url, "@"):
		scheme = "ssh"
	case !found:
		scheme = ""
	}
	return strings.ToLower(scheme) + " " + naming.CanonicalURL(url)
}

// SameOrigin reports whether two addresses of repositories have the same scheme, host and port.
func SameOrigin(a, b string) bool { return originOf(a) != "" && originOf(a) == originOf(b) }

// originOf parses an address as a client does, where [Normalize] also makes sense of what no client would.
func originOf(address string) string {
	switch authority, _, _ := strings.Cut(address, "/"); {
	case strings.Contains(address, "://"):
	case strings.Contains(authority, "@"):
		userAndHost, _, _ := strings.Cut(authority, ":")
		address = "ssh://" + userAndHost
	default:
		address = "oci://" + authority
	}
	parsed, err := url.Parse(strings.ToLower(address))
	if err != nil || parsed.Hostname() == "" {
		return ""
	}
	usualPort := map[string]string{"http": "80", "https": "443", "oci": "443", "ssh": "22"}[parsed.Scheme]
	return parsed.Scheme + " " + parsed.Hostname() + " " + cmp.Or(parsed.Port(), usualPort)
}

// HasCredentials reports whether a Secret has a key with which Argo CD logs in.
func HasCredentials(secret *corev1.Secret) bool {
	return slices.ContainsFunc([]string{
		"username", "password", "bearerToken", "sshPrivateKey", "tlsClientCertData", "tlsClientCertKey",
		"githubAppPrivateKey", "gcpServiceAccountKey", "useAzureWorkloadIdentity",
	}, func(key string) bool { return Value(secret, key) != "" })
}

// OnePerURL returns one Secret for each URL, sorted by name. A Secret with credentials is
// preferred, and then one that waits for its credentials: those serve the other sources too.
func OnePerURL(secrets []*corev1.Secret) []*corev1.Secret {
	rank := func(secret *corev1.Secret) int {
		switch {
		case len(MissingKeys(secret)) > 0:
			return 1
		case HasCredentials(secret):
			return 0
		}
		return 2
	}
	ranked := slices.SortedFunc(slices.Values(secrets), func(a, b *corev1.Secret) int {
		return cmp.Or(cmp.Compare(URL(a), URL(b)), cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name))
	})
	chosen := slices.CompactFunc(ranked, func(a, b *corev1.Secret) bool { return URL(a) == URL(b) })
	slices.SortFunc(chosen, func(a, b *corev1.Secret) int { return cmp.Compare(a.Name, b.Name) })
	return chosen
}
