// Package appcheck checks Argo CD Applications that already exist, hand-written ones too.
//
// Argo CD accepts many mistakes without a word. It skips an ignore rule that
// cannot work, drops a field that it does not know, and overwrites an ignored
// password unless a sync option says otherwise. [Traps] finds those from the
// Applications alone: it renders nothing, and needs no cluster.
//
// Read the objects with package objects, which can then give each finding its
// file and line. This package does not import Flux.
package appcheck

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/traps"
)

// Traps looks for the known mistakes in each Application among the objects, and passes over other kinds.
// The related objects, which may be nil or the same, are searched for the Secrets that
// its rules name and for the Applications that it manages.
func Traps(objects, related []*unstructured.Unstructured) []finding.Finding {
	var findings []finding.Finding
	around := traps.Relate(related)
	for _, object := range objects {
		if kind := object.GroupVersionKind(); kind.Group == "argoproj.io" && kind.Kind == "Application" {
			findings = append(findings, traps.Check(object, around)...)
		}
	}
	return finding.Sorted(findings)
}
