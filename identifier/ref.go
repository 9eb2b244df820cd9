package identifier

import (
	"maps"
	"slices"
	"strings"
)

// Scope is the level at which a Harness entity lives.
type Scope string

// The scopes.
const (
	ScopeAccount Scope = "account"
	ScopeOrg     Scope = "org"
	ScopeProject Scope = "project"
)

// Ref refers to an entity: "account.id", "org.id", or a bare "id" in the project.
type Ref struct {
	Scope Scope
	ID    string
}

// ParseRef parses a reference. Its error is an *[Error].
func ParseRef(text string) (Ref, error) { return parseRef(text, "") }

func parseRef(text, extra string) (Ref, error) {
	ref := Ref{Scope: ScopeProject, ID: text}
	if prefix, id, found := strings.Cut(text, "."); found && (Scope(prefix) == ScopeAccount || Scope(prefix) == ScopeOrg) {
		ref = Ref{Scope: Scope(prefix), ID: id}
	}
	if err := validate(text, len(text)-len(ref.ID), extra); err != nil {
		return Ref{}, err
	}
	return ref, nil
}

// String returns the reference as it is written.
func (r Ref) String() string {
	if r.Scope == ScopeAccount || r.Scope == ScopeOrg {
		return string(r.Scope) + "." + r.ID
	}
	return r.ID
}

// The labels by which Harness links an Application to a service and an environment.
const (
	ServiceLabel     = "harness.io/serviceRef"
	EnvironmentLabel = "harness.io/envRef"
)

// ProblemKind is what is wrong with a label.
type ProblemKind string

// The kinds of LabelProblem.
const (
	// ProblemInvalid is a value that Harness or Kubernetes refuses.
	ProblemInvalid ProblemKind = "invalid"
	// ProblemScoped is a valid reference with a scope. Harness's documents forbid it for auto-creation, but it is seen in use.
	ProblemScoped ProblemKind = "scoped"
	// ProblemMisspelled is a key that differs from Harness's in case or punctuation, and so does nothing.
	ProblemMisspelled ProblemKind = "misspelled"
)

// LabelProblem is one thing wrong with a set of labels.
type LabelProblem struct {
	Key  string
	Kind ProblemKind
	// Err is an *[Error] for ProblemInvalid.
	Err error
	// Suggestion is a better value, or for ProblemMisspelled the right key.
	Suggestion string
}

// CheckLabels returns every problem with the Harness labels in a set, by key.
func CheckLabels(labels map[string]string) []LabelProblem {
	letters := func(key string) string { return strings.ToLower(separators.ReplaceAllString(key, "")) }
	var problems []LabelProblem
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		for _, known := range []string{ServiceLabel, EnvironmentLabel} {
			if key == known {
				problems = append(problems, checkValue(key, labels[key])...)
			} else if strings.Replace(letters(key), "environment", "env", 1) == letters(known) {
				problems = append(problems, LabelProblem{Key: key, Kind: ProblemMisspelled, Suggestion: known})
			}
		}
	}
	return problems
}

func checkValue(key, value string) []LabelProblem {
	ref, err := ParseRef(value)
	if err == nil {
		err = fitsLabel(value)
	}
	switch {
	case err != nil:
		return []LabelProblem{{Key: key, Kind: ProblemInvalid, Err: err, Suggestion: Suggest(value)}}
	case ref.Scope != ScopeProject:
		return []LabelProblem{{Key: key, Kind: ProblemScoped, Suggestion: Suggest(ref.ID)}}
	}
	return nil
}
