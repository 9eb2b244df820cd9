package forecast

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Change is what happens to an Application or an object.
type Change = string

// The changes. Package appdiff documents them.
const (
	Added    Change = "added"
	Changed  Change = "changed"
	Deleted  Change = "deleted"
	Orphaned Change = "orphaned"
	Refused  Change = "refused"
	Ignored  Change = "ignored"
	Unknown  Change = "unknown"
)

// Object has the fields of appdiff.Object, which documents them.
type Object struct {
	Group, Kind, Namespace, Name string
	Change                       Change
	Restarts, Recreated, Hook    bool
	Fields                       []string
	Reason, Diff                 string
}

func objectOf(i *item, change Change) Object {
	return Object{Group: i.Group, Kind: i.Kind, Namespace: i.Namespace, Name: i.Name, Change: change, Hook: i.isHook(), Fields: []string{}}
}

func (o Object) key() manifest.Key {
	return manifest.Key{Group: o.Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// Result is what happens to the objects of one Application.
type Result struct {
	// WaitsFor is set if none of it happens until a person acts.
	WaitsFor string
	Objects  []Object
	// Ignored has the changes that a rule keeps from being deployed, and Hooks those that run.
	Ignored  []Object
	Hooks    []finding.Object
	Findings report.List

	after *State
	// unrestarted has, for each workload that misses a restart, a string that stands for the cause.
	unrestarted map[manifest.Key]string
	// left and added are the objects that leave the Application, and that come into it.
	left, added []*item
	// stored has each changed object as it is after the sync.
	stored map[manifest.Key]*unstructured.Unstructured
}

func (r *Result) changeOf(key manifest.Key) Change {
	if i := slices.IndexFunc(r.Objects, func(o Object) bool { return o.key() == key }); i >= 0 {
		return r.Objects[i].Change
	}
	return ""
}

// NameOf returns the name by which a user accepts the change that a finding is about, or "" if it is about none.
func NameOf(f finding.Finding) string {
	codes := []string{
		finding.DataLoss, finding.NewPassword, finding.UpdateRefused, finding.HiddenChange,
		finding.HookOnly, finding.HookReruns, finding.UnknownUpgrade, finding.DeadEdit,
	}
	if !slices.Contains(codes, f.Code) {
		return ""
	}
	return f.Code + " " + f.Object.String()
}

// Accept makes each error about an accepted change an info, and tells of each other one how to accept it.
func Accept(findings []finding.Finding, isAccepted func(name string) bool) []finding.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		switch name := NameOf(f); {
		case name == "" || f.Severity != finding.Error:
		case isAccepted(name):
			findings[i].Severity, findings[i].Effect, findings[i].Message = finding.Info, finding.Informs, "Accepted: "+f.Message
		default:
			findings[i].Message += fmt.Sprintf(" To go on all the same, accept the change %q.", name)
			findings[i].Setting = cmp.Or(f.Setting, finding.SetAccept)
		}
	}
	return findings
}
