package analysis

import (
	"crypto/x509"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// This file tells a CA bundle that is meant from one that a controller will replace.

// injectorAnnotations ask a controller to write a CA bundle into the object.
var injectorAnnotations = []string{
	"cert-manager.io/inject-ca-from",
	"cert-manager.io/inject-ca-from-secret",
	"cert-manager.io/inject-apiserver-ca",
	"service.beta.openshift.io/inject-cabundle",
}

// caBundles returns the CA bundles of a webhook configuration, an APIService or a CRD.
func caBundles(o *manifest.Object) []field {
	var bundles []field
	switch {
	case o.Is("apiregistration.k8s.io", "APIService"):
		bundles = ifSet(o, keyPath("spec", "caBundle"))
	case isCRD(o):
		bundles = ifSet(o, keyPath("spec", "conversion", "webhook", "clientConfig", "caBundle"))
	case o.Group == "admissionregistration.k8s.io":
		for _, webhook := range elementsOf(o, keyPath("webhooks")) {
			bundles = append(bundles, ifSet(o, webhook.withKey("clientConfig").withKey("caBundle"))...)
		}
	}
	return bundles
}

// injectedBundles returns the CA bundles that a controller will replace: all of
// them if the object asks for that, and otherwise those that hold a placeholder.
func (e *evidence) injectedBundles(o *manifest.Object) []field {
	bundles := caBundles(o)
	if slices.ContainsFunc(injectorAnnotations, func(name string) bool { return o.Annotation(name) != "" }) {
		return bundles
	}
	return slices.DeleteFunc(bundles, func(f field) bool {
		return !isPlaceholderText(f.text()) && !e.isPlaceholderCertificate(f)
	})
}

// isPlaceholderText reports whether a CA bundle is blank or one short word, such as "not-ca-cert".
func isPlaceholderText(bundle string) bool {
	const longest = 32
	data, err := base64.StdEncoding.DecodeString(bundle)
	return err == nil && len(data) <= longest && len(strings.Fields(string(data))) <= 1
}

// isPlaceholderCertificate reports whether a CA bundle is a certificate that cannot be the one in use.
// Either it has expired, or it is for a service in the cluster and neither the values nor a Secret know of it.
func (e *evidence) isPlaceholderCertificate(bundle field) bool {
	certificates := certificatesIn(bundle.text())
	if len(certificates) == 0 {
		return false
	}
	isCurrent := func(c *x509.Certificate) bool { return time.Now().Before(c.NotAfter) }
	if !slices.ContainsFunc(certificates, isCurrent) {
		return true
	}
	isForService := bundle.path[:len(bundle.path)-1].withKey("service").isSetIn(bundle.object)
	knowsValues := e.values != nil
	return isForService && knowsValues && !e.isSupplied(credentials{certificates: certificates})
}

// isSupplied reports whether the values or a Secret of the chart hold one of the CAs, or a certificate that it signed.
func (e *evidence) isSupplied(authorities credentials) bool {
	places := []any{e.values}
	for _, o := range e.base().objects {
		if o.Is("", "Secret") {
			places = append(places, o.Content)
		}
	}
	supplied := false
	jsontree.Walk(places, "", func(_ string, value any) {
		text, _ := value.(string)
		found := credentials{certificates: certificatesIn(text)}
		isAuthority := func(c *x509.Certificate) bool { return slices.ContainsFunc(authorities.certificates, c.Equal) }
		supplied = supplied || slices.ContainsFunc(found.certificates, isAuthority) || found.belongsWith(authorities)
	})
	return supplied
}

// certificatesIn returns the certificates in a string, which may be in base64.
func certificatesIn(text string) []*x509.Certificate {
	decoded, _ := decodePair(text, text)
	return parseCredentials(words(decoded)).certificates
}
