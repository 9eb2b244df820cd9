package remedy

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
)

// Alternative says how the chart can do without one value that came from a Secret.
type Alternative struct {
	// Path has the keys that lead to that value.
	Path []string
	// Remedy has no settings if the chart seems to take the value in no other way.
	Remedy
	// Unused is set if the value changes nothing in the chart's output.
	Unused bool
	// GaveUp is set if the search ended at MaxTrials, and so may have missed something.
	GaveUp bool
}

// credentialKey matches the key of a value that looks like a credential.
var credentialKey = regexp.MustCompile(
	`(?i)(?:password|passwd|token|(?:api|access|secret|license|encryption)_?key(?:_?id)?|client_?secret)$`)

// ByName says, for each path of a value that a Secret would have supplied, which settings make the chart
// take a Secret by its name instead. It needs none of the values, since it puts markers in their place.
//
// If the paths are not known, pass none. It then tries each value that looks like a credential,
// and returns only those for which it finds settings. MaxTrials bounds the whole call.
func ByName(ctx context.Context, c *chart.Chart, opts Options, paths [][]string) ([]Alternative, error) {
	if slices.ContainsFunc(paths, func(path []string) bool { return len(path) == 0 }) {
		return nil, errors.New("the path of a value is empty")
	}
	opts.Lookup = nil
	// The values lack what the Secret has, and a marker need not have the type that the schema asks for.
	opts.SkipSchemaValidation = true
	l := newLab(c, opts)
	pathsAreKnown := len(paths) > 0
	if pathsAreKnown {
		l.marked = paths
	} else {
		values, err := l.values(ctx)
		if err != nil {
			return nil, err
		}
		paths = credentialPaths(values)
	}

	var alternatives []Alternative
	for _, path := range paths {
		l.varied = path
		s := &search{lab: l}
		found, err := s.run(ctx)
		if errors.Is(err, ErrNoRender) && !pathsAreKnown {
			continue // The guess was wrong, and the chart wants something else there.
		}
		if err != nil {
			return nil, err
		}
		if pathsAreKnown || len(found.Settings) > 0 {
			alternatives = append(alternatives, Alternative{
				Path:   path,
				Remedy: found,
				Unused: len(s.first.unwanted) == 0,
				GaveUp: s.gaveUp,
			})
		}
	}
	return alternatives, nil
}

func credentialPaths(values []value) [][]string {
	var paths [][]string
	for _, v := range values {
		_, isText := v.current.(string)
		if (isText || v.current == nil) && credentialKey.MatchString(v.key()) && !takesSecretName(v) {
			paths = append(paths, v.path)
		}
	}
	return paths
}
