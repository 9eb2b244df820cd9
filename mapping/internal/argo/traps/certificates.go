package traps

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

const expiresSoon = 30 * 24 * time.Hour

// CheckCertificates finds the certificates in live Secrets that expire soon, and that an Application's rule keeps a sync from renewing.
func CheckCertificates(objects, related []*unstructured.Unstructured, now time.Time) (findings report.List) {
	rules := sync.OnceValue(func() (all rule.Set) {
		for _, object := range related {
			var own rule.Set
			declared := jsontree.At(object.Object, "/spec/ignoreDifferences")
			if argocd.Is(object, "Application") && json.Unmarshal([]byte(jsontree.Canonical(declared)), &own) == nil {
				all = append(all, own...)
			}
		}
		return all
	})
	for _, secret := range objects {
		if secret.GetKind() != "Secret" {
			continue
		}
		for key, encoded := range argocd.Texts(secret, "data") {
			text, _ := base64.StdEncoding.DecodeString(encoded) // What is neither base64 nor PEM is no certificate.
			chain, _ := cert.ParseCertsPEM(text)
			at := report.Place{Object: finding.ObjectOf(secret), Field: jsontree.Child("/data", key)}
			i := slices.IndexFunc(chain, func(c *x509.Certificate) bool { return c.NotAfter.Sub(now) < expiresSoon })
			if i >= 0 && rules().Covers(secret, at.Field).InCluster {
				findings.Warn(finding.FrozenCertificate, at,
					"The certificate is valid only until %s, and a rule keeps each sync from renewing it. Sync once without the rules for it, "+
						"for its key and for each copy of its CA, or use cert-manager.", chain[i].NotAfter.Format(time.DateOnly))
			}
		}
	}
	return findings
}
