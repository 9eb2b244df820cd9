package traps

import (
	"encoding/base64"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestAKeptCertificateIsReportedBeforeItExpires(t *testing.T) {
	pem, _, err := cert.GenerateSelfSignedCertKey("example.com", nil, nil) // It is valid for a year.
	testkit.Check(err)
	secret := testkit.Object("apiVersion: v1, kind: Secret, metadata: {name: tls}, data: {tls.crt: " + base64.StdEncoding.EncodeToString(pem) + "}")
	application := testkit.Object("apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {ignoreDifferences: [{kind: Secret, jsonPointers: [/data]}]}")
	all := []*unstructured.Unstructured{secret, application}
	testkit.Equal(t, "after 300 days", 0, len(CheckCertificates(all, all, time.Now().AddDate(0, 0, 300))))
	testkit.Equal(t, "after 340 days", 1, len(CheckCertificates(all, all, time.Now().AddDate(0, 0, 340))))
	testkit.Equal(t, "without a rule", 0, len(CheckCertificates(all, nil, time.Now().AddDate(0, 0, 340))))
}
