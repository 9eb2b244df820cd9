package render

import (
	"reflect"
	"regexp"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// This file gives Helm 3's engine what templates find different in Helm 4.

// firstHelmWith returns the oldest Helm that has a function. An older one refuses any file that names it.
func firstHelmWith(function string) Helm {
	switch function {
	case "mustToYaml", "mustToToml":
		return Helm4
	case "mustToDuration", "durationNanoseconds", "durationMicroseconds", "durationMilliseconds", "durationSeconds",
		"durationMinutes", "durationHours", "durationDays", "durationWeeks", "durationRoundTo", "durationTruncateTo":
		return Helm43
	}
	return Helm3
}

// differsInHelm4 reports whether the Helms do not have the function alike.
func differsInHelm4(function string) bool {
	return firstHelmWith(function) > Helm3 || function == "toToml"
}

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
	if dot, ok := value.(chartutil.Values); ok && dot["Chart"] != nil {
		s.trace.HelmSpecific = true // The text has all of .Chart and .Capabilities.
	}
	data, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(data), "\n"), err
}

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

// ToYaml is Helm's function, which hides errors.
func (s *steering) ToYaml(value any) string {
	text, _ := s.MustToYaml(value)
	return text
}
