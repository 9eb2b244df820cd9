package identifier

import (
	"maps"
	"slices"
	"strings"
)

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
	// ProblemScoped is a valid reference with a scope.
	// Harness's documents forbid it for auto-creation, but it is seen in use.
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
	var problems []LabelProblem
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		for _, known := range []string{ServiceLabel, EnvironmentLabel} {
			if key == known {
				problems = append(problems, checkValue(key, labels[key])...)
			} else if looksLike(key, known) {
				problems = append(problems, LabelProblem{Key: key, Kind: ProblemMisspelled, Suggestion: known})
			}
		}
	}
	return problems
}

// looksLike reports whether the key is the known one but for its case, its punctuation, or "environment" for "env".
func looksLike(key, known string) bool {
	simplify := func(text string) string { return strings.ToLower(separators.ReplaceAllString(text, "")) }
	return strings.Replace(simplify(key), "environment", "env", 1) == simplify(known)
}

// checkValue returns the problem with the value of a Harness label, if it has one.
func checkValue(key, value string) []LabelProblem {
	ref, err := ParseRef(value)
	if err == nil {
		err = validateAsLabel(value)
	}
	switch {
	case err != nil:
		return []LabelProblem{{Key: key, Kind: ProblemInvalid, Err: err, Suggestion: Suggest(value)}}
	case ref.Scope != ScopeProject:
		return []LabelProblem{{Key: key, Kind: ProblemScoped, Suggestion: Suggest(ref.ID)}}
	}
	return nil
}
