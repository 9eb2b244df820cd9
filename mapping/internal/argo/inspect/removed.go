package inspect

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// forgotten has the minor version that removed each API which Kubernetes' Go types no longer have, by "group/version" or with "/Kind".
var forgotten = map[string]int{
	"extensions/v1beta1/PodSecurityPolicy": 16, "policy/v1beta1/PodSecurityPolicy": 25, "autoscaling/v2beta1": 25, "autoscaling/v2beta2": 26,
	"apiextensions.k8s.io/v1beta1": 22, "apiregistration.k8s.io/v1beta1": 22, "batch/v2alpha1": 21,
}

// RemovedAPI reports an object whose apiVersion a version of Kubernetes no longer serves.
func RemovedAPI(findings *report.List, o *manifest.Object, kubeVersion string) {
	if !strings.Contains(o.Version, "beta") && !strings.Contains(o.Version, "alpha") || o.Role() == manifest.IdleHook {
		return
	}
	api := o.GVK().GroupVersion().String()
	removedIn := max(forgotten[api], forgotten[api+"/"+o.Kind])
	typed, _ := scheme.Scheme.New(o.GVK()) // A custom kind has no type.
	if lifecycle, isKnown := typed.(interface{ APILifecycleRemoved() (int, int) }); isKnown {
		_, removedIn = lifecycle.APILifecycleRemoved()
	}
	target, err := version.ParseGeneric(kubeVersion)
	if err == nil && removedIn > 0 && int64(target.Minor()) >= int64(removedIn) { //nolint:gosec // A minor version is small.
		findings.Fail(finding.RemovedAPI, report.Place{Object: o.Ref(), Field: "/apiVersion", File: o.Template, Setting: finding.SetCapabilities},
			"Kubernetes has not served this kind as %s since 1.%d, so every sync fails. "+
				"Change its apiVersion, or give an older version if your cluster has one.",
			api, removedIn)
	}
}
