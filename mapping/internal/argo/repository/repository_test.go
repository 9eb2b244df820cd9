package repository

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestSameOrigin(t *testing.T) {
	for other, want := range map[string]bool{
		"https://example.com/b": true, "https://example.com.example.org/a": false, "https://example.com:8443/a": false, "http://example.com/a": false,
	} {
		testkit.Equal(t, other, want, SameOrigin("https://example.com/a", other))
	}
}

func TestMissingKeysAreThoseThatAreStillUnfilled(t *testing.T) {
	secret := &corev1.Secret{StringData: map[string]string{}}
	MarkUnfilled(secret, []string{"password", "username"})
	secret.StringData["username"] = "u"
	testkit.Equal(t, "missing", []string{"password"}, MissingKeys(secret))
}
