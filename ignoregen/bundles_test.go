package ignoregen_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"testing"
	"time"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// bundleUntil returns a CA bundle, in base64, that is valid for the given time from now.
func bundleUntil(validity time.Duration) string {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	certificate := &x509.Certificate{NotAfter: time.Now().Add(validity)}
	der := testkit.Must(x509.CreateCertificate(rand.Reader, certificate, certificate, key.Public(), key))
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestPlaceholderCertificates(t *testing.T) {
	const apiService = "apiVersion: apiregistration.k8s.io/v1\nkind: APIService\nmetadata: {name: o}\nspec:\n"
	current, expired := bundleUntil(time.Hour), bundleUntil(-time.Hour)
	inCluster := apiService + "  service: {name: s}\n  caBundle: "
	secret := "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {ca.crt: " + current + "}}"
	for name, test := range map[string]struct {
		template, value string
		isPlaceholder   bool
	}{
		"expired":               {inCluster + "{{ .Values.ca }}", expired, true},
		"written in a template": {inCluster + current, "", true},
		"given in the values":   {inCluster + "{{ .Values.ca }}", current, false},
		"known to a Secret":     {inCluster + current + secret, "", false},
		"not for a service":     {apiService + "  caBundle: " + current, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			opts := ignoregen.ChartOptions{Values: map[string]any{"ca": test.value}}
			result := analyze(t, chartOf("templates/t.yaml", test.template), opts)
			testkit.Equal(t, "has a rule", test.isPlaceholder, len(result.Rules) > 0)
		})
	}
}
