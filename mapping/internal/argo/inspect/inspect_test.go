package inspect

import (
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

func object(fields string) *manifest.Object {
	return manifest.New(testkit.Object(fields).Object, "", "ns")
}

func TestExpiringJob(t *testing.T) {
	for fields, want := range map[string]bool{
		"spec: {}":                           false,
		"spec: {ttlSecondsAfterFinished: 0}": true,
	} {
		var findings report.List
		ExpiringJob(&findings, object("apiVersion: batch/v1, kind: Job, "+fields))
		testkit.Equal(t, fields, want, finding.Has(findings, finding.ExpiringJob))
	}
}

func TestSharedObjects(t *testing.T) {
	for cluster, want := range map[string]bool{"east": true, "west": false} {
		inventories := []Inventory{{Owner: "a", Destination: argov1.ApplicationDestination{Name: "east"}}, {Owner: "b"}}
		inventories[1].Destination.Name = cluster
		for i := range inventories {
			inventories[i].Add(object("apiVersion: v1, kind: ConfigMap, metadata: {name: same}"))
		}
		testkit.Equal(t, cluster, want, finding.Has(SharedObjects(inventories)[1], finding.SharedObject))
	}
}

func TestForbiddenObjects(t *testing.T) {
	to := argov1.ApplicationDestination{Server: argocd.InClusterServer, Namespace: "ns"}
	project := &argov1.AppProject{Spec: argov1.AppProjectSpec{Destinations: []argov1.ApplicationDestination{to}}}
	for fields, want := range map[string]bool{
		"kind: ConfigMap, metadata: {name: a}":                   false,
		"kind: ConfigMap, metadata: {name: a, namespace: other}": true,
		"kind: Namespace, metadata: {name: a}":                   true,
	} {
		var findings report.List
		ForbiddenObjects(&findings, argocd.FromObjects(nil), project, to, []*manifest.Object{object("apiVersion: v1, " + fields)})
		testkit.Equal(t, fields, want, finding.Has(findings, finding.ForbiddenByProject))
	}
}
