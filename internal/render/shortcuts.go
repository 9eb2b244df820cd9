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

	"github.com/argobridge/argobridge/internal/jsontree"
)

// ToYaml is Helm's, which writes JSON, reads that as YAML and writes it again.
// For plain values only the last step is needed, and only once for each value.
func (s *steering) ToYaml(value any) string {
	asJSON, err := json.Marshal(value)
	if err != nil {
		return ""
	}
	if known, ok := s.yamlTexts[string(asJSON)]; ok {
		return known
	}
	var text []byte
	if plain, ok := asReadBack(value); ok {
		text, err = yamlv2.Marshal(plain)
	} else {
		text, err = yaml.JSONToYAML(asJSON)
	}
	if err != nil {
		return ""
	}
	s.yamlTexts[string(asJSON)] = strings.TrimSuffix(string(text), "\n")
	return s.yamlTexts[string(asJSON)]
}

// asReadBack returns what the value's JSON would be read as, where that is certain.
func asReadBack(value any) (plain any, ok bool) {
	switch value := value.(type) {
	case nil, bool, int, int64:
		return value, true
	case string:
		return value, isPrintable(value)
	case float64:
		if value != math.Trunc(value) {
			return value, math.Abs(value) > 1e-5
		}
		return int64(value), math.Abs(value) < 1e15 && !math.Signbit(value)
	case chartutil.Values:
		return asReadBack(map[string]any(value))
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			if items[i], ok = asReadBack(item); !ok {
				return nil, false
			}
		}
		return items, value != nil
	case map[string]any:
		const longestKey = 128 // the reader refuses much longer ones
		fields := make(map[string]any, len(value))
		for key, item := range value {
			if fields[key], ok = asReadBack(item); !ok || !isPrintable(key) || len(key) > longestKey {
				return nil, false
			}
		}
		return fields, value != nil
	}
	return nil, false
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || r != '\n' && r != '\t' && !unicode.IsPrint(r) })
}

// DeepCopy copies plain values without the reflection that Helm's takes.
func (s *steering) DeepCopy(value any) (copied any, err error) {
	var copyLeaf func(leaf any) any
	copyLeaf = func(leaf any) any {
		switch leaf := leaf.(type) {
		case nil, bool, string, int, int64, float64:
			return leaf
		case chartutil.Values:
			return chartutil.Values(jsontree.Get[map[string]any](jsontree.Map(map[string]any(leaf), copyLeaf)))
		}
		other, failure := callReal("mustDeepCopy", leaf)
		err = cmp.Or(err, failure)
		return other
	}
	if isTooDeep(value, 0) {
		s.abort(fmt.Errorf("%w: it copies a map that is nested more than %d deep, or holds itself", ErrLimit, maxNesting))
		return nil, ErrLimit
	}
	if value == nil {
		return nil, errors.New("deepCopy of nothing") // Helm's fails too
	}
	copied = jsontree.Map(value, copyLeaf)
	return copied, err
}
