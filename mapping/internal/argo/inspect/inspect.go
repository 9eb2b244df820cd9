// Package inspect reports what rendered objects will do under Argo CD, whoever has written their Application.
package inspect

import (
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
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

// ForbiddenObjects reports the objects that an AppProject does not allow, any of which fails the whole sync.
// Without a cluster the scope of a custom kind is not known, so one that names no namespace passes if either scope would.
func ForbiddenObjects(
	findings *report.List, argo *argocd.Installation, project *argov1.AppProject, to argov1.ApplicationDestination, objects []*manifest.Object,
) {
	for _, o := range objects {
		kind, isNamespaced := schema.GroupKind{Group: o.Group, Kind: o.Kind}, o.Namespace != ""
		mayBeClusterScoped := !o.KnownNamespaced() && !o.HasKnownScope && project.IsGroupKindNamePermitted(kind, o.Name, false)
		there := to
		there.Namespace = o.Namespace
		switch at := (report.Place{Object: o.Ref(), File: o.Template}); {
		case o.Role() == manifest.IdleHook || mayBeClusterScoped:
		case !project.IsGroupKindNamePermitted(kind, o.Name, isNamespaced):
			findings.Block(finding.ForbiddenByProject, at,
				"AppProject %s does not allow objects of this kind. Change its lists of allowed and denied resources.", project.Name)
		case isNamespaced && o.Namespace != to.Namespace && !argo.MayAllowDestination(project, there):
			findings.Block(finding.ForbiddenByProject, at, "AppProject %s does not allow this namespace. Change its destinations.", project.Name)
		}
	}
}

// ForbiddenNamespace reports the Namespace that CreateNamespace=true stands for, if the AppProject does not allow it.
func ForbiddenNamespace(
	project *argov1.AppProject, application *argov1.Application, objects []*manifest.Object, at report.Place,
) report.List {
	name := application.Spec.Destination.Namespace
	isRendered := slices.ContainsFunc(objects, func(o *manifest.Object) bool { return o.Is("", "Namespace") && o.Name == name })
	isAllowed := project.IsGroupKindNamePermitted(schema.GroupKind{Kind: "Namespace"}, name, false)
	var findings report.List
	if argocd.HasOption(application, "CreateNamespace=true") && name != "" && !isRendered && !isAllowed {
		findings.Fail(finding.ForbiddenByProject, at,
			"AppProject %s allows no Namespace, so the sync fails wherever CreateNamespace=true has one to create or to label. "+
				"Add Namespace to its clusterResourceWhitelist, or remove the option if something else makes the namespace.", project.Name)
	}
	return findings
}
