package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// ToYaml gives the same text as Helm's function, which writes JSON, reads that as YAML and writes it again.
// For plain values only the last step is needed, and only once for each value. Like Helm's, it hides errors.
func (s *steering) ToYaml(value any) string {
	if dot, ok := value.(chartutil.Values); ok && dot["Chart"] != nil {
		s.trace.HelmSpecific = true // The text has all of .Chart and .Capabilities.
	}
	asJSON, err := json.Marshal(value)
	if err != nil {
		return ""
	}
	if known, ok := s.yamlTexts[string(asJSON)]; ok {
		return known
	}
	var data []byte
	if plain, ok := afterRoundTrip(value); ok {
		data, err = yamlv2.Marshal(plain)
	} else {
		data, err = yaml.JSONToYAML(asJSON)
	}
	if err != nil {
		return ""
	}
	text := strings.TrimSuffix(string(data), "\n")
	s.yamlTexts[string(asJSON)] = text
	return text
}

// afterRoundTrip returns what the value would be after it was written as JSON
// and read as YAML. It reports false for any value for which that is not certain.
func afterRoundTrip(value any) (any, bool) {
	switch value := value.(type) {
	case nil, bool, int, int64:
		return value, true
	case string:
		return value, isPrintable(value)
	case float64:
		// JSON writes a very small or large number with an exponent, and a whole one like an integer.
		if value != math.Trunc(value) {
			return value, math.Abs(value) > 1e-5
		}
		return int64(value), math.Abs(value) < 1e15 && !math.Signbit(value)
	case []any:
		return listAfterRoundTrip(value)
	case chartutil.Values:
		return mapAfterRoundTrip(value)
	case map[string]any:
		return mapAfterRoundTrip(value)
	}
	return nil, false
}

func listAfterRoundTrip(list []any) (any, bool) {
	if list == nil {
		return nil, false // JSON writes it as null.
	}
	items := make([]any, len(list))
	for i, item := range list {
		converted, ok := afterRoundTrip(item)
		if !ok {
			return nil, false
		}
		items[i] = converted
	}
	return items, true
}

func mapAfterRoundTrip(dict map[string]any) (any, bool) {
	const longestKey = 128 // The YAML reader refuses much longer keys.
	if dict == nil {
		return nil, false // JSON writes it as null.
	}
	fields := make(map[string]any, len(dict))
	for key, item := range dict {
		converted, ok := afterRoundTrip(item)
		if !ok || !isPrintable(key) || len(key) > longestKey {
			return nil, false
		}
		fields[key] = converted
	}
	return fields, true
}

// isPrintable reports whether the text is valid UTF-8 with no control character but line breaks and tabs.
func isPrintable(text string) bool {
	for _, r := range text {
		isAllowed := unicode.IsPrint(r) || r == '\n' || r == '\t'
		if !isAllowed || r == utf8.RuneError {
			return false
		}
	}
	return true
}

// DeepCopy copies plain values without the reflection that Helm's function takes, and leaves the rest to that.
func (s *steering) DeepCopy(value any) (any, error) {
	if isTooDeep(value, 0) {
		s.abort(fmt.Errorf("%w: it copies a map that is nested more than %d deep, or holds itself",
			ErrLimit, maxNesting))
		return nil, ErrLimit
	}
	if value == nil {
		return nil, errors.New("deepCopy of nothing") // Helm's function fails for nil too.
	}
	var firstErr error
	var copyLeaf func(leaf any) any
	copyLeaf = func(leaf any) any {
		switch leaf := leaf.(type) {
		case nil, bool, string, int, int64, float64:
			return leaf
		case chartutil.Values:
			copied, _ := jsontree.Map(map[string]any(leaf), copyLeaf).(map[string]any)
			return chartutil.Values(copied)
		}
		copied, err := callReal("mustDeepCopy", leaf)
		firstErr = cmp.Or(firstErr, err)
		return copied
	}
	copied := jsontree.Map(value, copyLeaf)
	return copied, firstErr
}
