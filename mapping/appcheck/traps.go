package appcheck

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/traps"
)

// Traps looks for the known mistakes in the Applications, ApplicationSets, hooks and argocd-cm among the objects.
// The related objects, which may be nil or the same, are searched for Argo CD's settings and
// AppProjects, for the Secrets that rules name, and for the Applications that one manages.
//
// Read the objects with package objects, which can then give each finding its file and line.
func Traps(objects, related []*unstructured.Unstructured) []finding.Finding {
	findings := append(trapsAround(objects), traps.CheckCertificates(objects, related, time.Now())...)
	around := traps.Relate(related, argocd.FromObjects(related))
	for _, object := range objects {
		var own []finding.Finding
		switch {
		case argocd.Is(object, "Application"):
			own = traps.Check(object, around)
		case argocd.Is(object, "ApplicationSet"):
			own = append(traps.CheckSet(object), traps.CheckTemplate(object, around)...)
		default:
			continue
		}
		reasons, problems := apptree.SilenceOf(object)
		own, _ = sortOut(reasons, own)
		findings = append(append(findings, own...), problems...)
	}
	return finding.Sorted(findings)
}

// trapsAround returns the traps in objects that are neither Applications nor ApplicationSets.
func trapsAround(objects []*unstructured.Unstructured) []finding.Finding {
	var findings []finding.Finding
	var manifests []*manifest.Object
	for _, object := range objects {
		if argocd.IsConfig(object) {
			findings = append(findings, traps.CheckConfig(object)...)
		}
		if o := manifest.New(object.Object, "", ""); o.Role() != manifest.Resource {
			manifests = append(manifests, o)
		}
	}
	return append(findings, traps.CheckHooks(manifests)...)
}
