package mapping

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/mapping/internal/traps"
)

// CheckApplication looks for the known traps in any Application, hand-written
// ones too. The other objects, which may be nil, are searched for the Secrets
// that its rules name and for Applications that it manages.
//
// Package appcheck does the same for many Applications at once.
func CheckApplication(application *unstructured.Unstructured, others []*unstructured.Unstructured) []Finding {
	return traps.Check(application, traps.Relate(others))
}
