package jsontree

import "encoding/json"

// Canonical returns JSON with sorted keys, so that equal values give equal strings.
// The value has to be one that encodes, as all does that was decoded from YAML or JSON.
func Canonical(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
