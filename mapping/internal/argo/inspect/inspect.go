// Package inspect reports what rendered objects will do under Argo CD, whoever has written their Application.
package inspect

import (
	"slices"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// excludedKinds are those in resource.exclusions of the argocd-cm that Argo CD 3 ships,
// as far as a chart can render them.
var excludedKinds = map[string][]string{
	"":                    {"Endpoints"},
	"discovery.k8s.io":    {"EndpointSlice"},
	"coordination.k8s.io": {"Lease"},
	"certificates.k8s.io": {"CertificateSigningRequest"},
	"cert-manager.io":     {"CertificateRequest"},
}

// ExcludedKind reports an object that Argo CD 3, as it is installed, leaves alone.
func ExcludedKind(findings *report.List, o *manifest.Object) {
	if slices.Contains(excludedKinds[o.Group], o.Kind) {
		findings.Hold(finding.ExcludedKind, report.Place{Object: o.Ref()},
			"As installed, Argo CD 3 neither creates nor updates objects of this kind. "+
				"Take it out of resource.exclusions in argocd-cm.")
	}
}

// ExpiringJob reports a Job that does not stay. It is not for hooks.
func ExpiringJob(findings *report.List, o *manifest.Object) {
	if o.Is("batch", "Job") && jsontree.Get[any](o.Content, "spec", "ttlSecondsAfterFinished") != nil {
		findings.Warn(finding.ExpiringJob, report.Place{Object: o.Ref(), Field: "/spec/ttlSecondsAfterFinished"},
			"Kubernetes deletes the Job once it has finished. The Application is then OutOfSync, and each sync or "+
				"self-heal runs the Job again. Remove the time limit in the values, or make the Job a hook.")
	}
}
