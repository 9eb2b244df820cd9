package cli

import (
	"fmt"
	"os"

	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// RulesUsage describes the flag whose value [ReadRules] takes.
const RulesUsage = "YAML `file` with ignoreDifferences of your own, for each Application that has a matching object"

// ReadRules reads the list ignoreDifferences from a file, and returns nothing for an empty name.
// The caller gives the type, so that programs without Argo CD's types need not link them.
func ReadRules[Rule any](name string) ([]Rule, error) {
	if name == "" {
		return nil, nil
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	text, err := yamlstream.Text(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var rules []Rule
	for _, chunk := range yamlstream.Split(text) {
		var document struct {
			IgnoreDifferences []Rule `json:"ignoreDifferences"`
		}
		if err := yaml.UnmarshalStrict([]byte(chunk.Text), &document); err != nil {
			return nil, fmt.Errorf("%s should hold only a list under the key ignoreDifferences: %w", name, err)
		}
		rules = append(rules, document.IgnoreDifferences...)
	}
	return rules, nil
}
