package render

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/jsontree"
)

// This file gives Helm 3's engine what templates find different in Helm 4.

// isNewInHelm4 reports whether Helm 3 lacks the function, and so refuses any file that names it.
func isNewInHelm4(function string) bool { return function == "mustToYaml" || function == "mustToToml" }

// differsInHelm4 reports whether the steering has to replace the function to imitate Helm 4.
func differsInHelm4(function string) bool { return isNewInHelm4(function) || function == "toToml" }

var (
	// leadsToHelmSpecifics matches a chain of fields through something that differs between the Helms.
	leadsToHelmSpecifics = regexp.MustCompile(`\.(?:Chart|Capabilities)(?:\.|$)`)
	// endsAlikeInBothHelms matches such a chain if what it reads in the end does not differ.
	endsAlikeInBothHelms = regexp.MustCompile(
		`\.Chart\.(?:Name|Version|AppVersion|Description|Home|Icon|Type|IsRoot|Annotations)(?:\.|$)|` +
			`\.Capabilities\.(?:KubeVersion|APIVersions\.Has)(?:\.|$)`)
)

// isHelmSpecificChain reports whether a term such as $.Capabilities.HelmVersion may differ between the Helms.
func isHelmSpecificChain(chain string) bool {
	if !strings.Contains(chain, ".C") {
		return false // That settles nearly all chains, and is much cheaper than the patterns.
	}
	return leadsToHelmSpecifics.MatchString(chain) && !endsAlikeInBothHelms.MatchString(chain)
}

// MustToYaml is toYaml, but fails for a value that cannot be written.
func (s *steering) MustToYaml(value any) (string, error) {
	if text := s.ToYaml(value); text != "" {
		return text, nil
	}
	_, err := yaml.Marshal(value)
	return "", err
}

// MustToToml writes TOML as Helm 4 does.
func (s *steering) MustToToml(value any) (string, error) {
	var text strings.Builder
	err := toml.NewEncoder(&text).Encode(withTOMLFloats(value))
	return text.String(), err
}

// ToToml is MustToToml, but like Helm's function it returns an error as its text.
func (s *steering) ToToml(value any) string {
	text, err := s.MustToToml(value)
	if err != nil {
		return err.Error()
	}
	return text
}

// withTOMLFloats prepares a copy of a value in which very large and very small numbers get an exponent.
func withTOMLFloats(value any) any {
	return jsontree.Map(value, func(leaf any) any {
		switch leaf := leaf.(type) {
		case chartutil.Values:
			return withTOMLFloats(map[string]any(leaf))
		case float64:
			shortest := strconv.FormatFloat(leaf, 'g', -1, 64)
			if strings.Contains(shortest, "e") {
				return tomlLiteral(shortest)
			}
		}
		return leaf
	})
}

// tomlLiteral is written without quotes.
type tomlLiteral string

// MarshalTOML implements toml.Marshaler.
func (l tomlLiteral) MarshalTOML() ([]byte, error) { return []byte(l), nil }

// turnChartsIntoMaps replaces .Chart in a dot and in those of its subcharts. Helm 3 has a struct there,
// and Helm 4 a map by the names of its fields, which prints differently and can be indexed and changed.
func turnChartsIntoMaps(dot map[string]any) {
	metadata := reflect.ValueOf(dot["Chart"])
	if metadata.Kind() != reflect.Struct {
		return
	}
	dot["Chart"] = structsAsMaps(metadata)
	for _, sub := range jsontree.Get[map[string]any](dot, "Subcharts") {
		turnChartsIntoMaps(jsontree.Get[map[string]any](sub))
	}
}

func structsAsMaps(value reflect.Value) any {
	switch value.Kind() {
	case reflect.Pointer:
		if value.IsNil() {
			return nil
		}
		return structsAsMaps(value.Elem())
	case reflect.Slice:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = structsAsMaps(value.Index(i))
		}
		return items
	case reflect.Struct:
		fields := map[string]any{}
		for _, field := range reflect.VisibleFields(value.Type()) {
			if field.IsExported() && !field.Anonymous {
				fields[field.Name] = structsAsMaps(value.FieldByIndex(field.Index))
			}
		}
		return fields
	default:
		return value.Interface()
	}
}
