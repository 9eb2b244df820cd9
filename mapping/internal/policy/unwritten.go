package policy

import (
	"encoding/json"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// UnwrittenAnnotation lists the generated fields that an upgrade has added, and that are not known to be written.
// Without it, the next conversion would find nothing new, and would lift the hold.
const UnwrittenAnnotation = "argobridge.github.io/unwritten-fields"

// unwrittenField is one entry of the annotation.
type unwrittenField struct {
	Code string `json:"code"`
	finding.Object
	Field string `json:"field"`
}

// RecordUnwritten notes on an Application each field for which an upgrade holds it.
func RecordUnwritten(application *argov1.Application, findings []finding.Finding) {
	var fields []unwrittenField
	for _, f := range finding.Sorted(findings) {
		field := unwrittenField{Code: f.Code, Object: f.Object, Field: f.Field}
		if f.Effect == finding.Holds && IsAboutUnwritten(f) && !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	delete(application.Annotations, UnwrittenAnnotation)
	if len(fields) > 0 {
		text, _ := json.Marshal(fields) // Texts always encode.
		metav1.SetMetaDataAnnotation(&application.ObjectMeta, UnwrittenAnnotation, string(text))
	}
}

// Unwritten returns the code, the object and the field of each finding that [RecordUnwritten] has noted.
func Unwritten(application *argov1.Application) []finding.Finding {
	var fields []unwrittenField
	// An annotation that is absent, or that someone has cleared, lists nothing.
	_ = json.Unmarshal([]byte(application.Annotations[UnwrittenAnnotation]), &fields)
	findings := make([]finding.Finding, len(fields))
	for i, f := range fields {
		findings[i] = finding.Finding{Code: f.Code, Object: f.Object, Field: f.Field}
	}
	return findings
}

// IsAboutUnwritten reports whether a finding is about a generated field that an upgrade adds.
func IsAboutUnwritten(f finding.Finding) bool {
	return f.Code == finding.NewField || f.Code == finding.UnwrittenField || f.Code == finding.SharedValue
}

// PreviousOf returns what an Application that exists says about its live objects.
func PreviousOf(existing *argov1.Application) rule.Previous {
	previous := rule.Previous{Rules: argocd.RuleSet(existing.Spec.IgnoreDifferences), Unwritten: Unwritten(existing)}
	previous.IsInUse = len(existing.Status.History) > 0 || existing.Spec.SyncPolicy != nil && existing.Spec.SyncPolicy.IsAutomatedSyncEnabled()
	for _, live := range existing.Status.Resources {
		previous.Objects = append(previous.Objects, rule.ID{Group: live.Group, Kind: live.Kind, Namespace: live.Namespace, Name: live.Name})
	}
	return previous
}
