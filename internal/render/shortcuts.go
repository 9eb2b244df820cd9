package render

import (
	"math"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/jsontree"
)

// ToYaml is Helm's, which writes JSON, reads that as YAML and writes it again.
// For plain values only the last step is needed.
func (s *steering) ToYaml(value any) string {
	var text []byte
	var err error
	if plain, ok := asReadBack(value); ok {
		text, err = yamlv2.Marshal(plain)
	} else {
		text, err = yaml.Marshal(value)
	}
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(string(text), "\n")
}

// asReadBack returns what the value's JSON would be read as, where that is certain.
func asReadBack(value any) (plain any, ok bool) {
	switch value := value.(type) {
	case nil, bool, int, int64:
		return value, true
	case string:
		return value, isPlainASCII(value)
	case float64:
		return int64(value), value == math.Trunc(value) && math.Abs(value) < 1e15 && !math.Signbit(value)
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
			if fields[key], ok = asReadBack(item); !ok || !isPlainASCII(key) || len(key) > longestKey {
				return nil, false
			}
		}
		return fields, value != nil
	}
	return nil, false
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if c := text[i]; c > '~' || c < ' ' && c != '\n' && c != '\t' {
			return false
		}
	}
	return true
}

// DeepCopy copies plain values without the reflection that Helm's takes.
func (s *steering) DeepCopy(value any) (any, error) {
	plain := value != nil
	copied := jsontree.Map(value, func(leaf any) any {
		switch leaf.(type) {
		case nil, bool, string, int, int64, float64:
		default:
			plain = false
		}
		return leaf
	})
	if plain {
		return copied, nil
	}
	return callReal("mustDeepCopy", value)
}
