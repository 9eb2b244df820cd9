package fluxobject

import (
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestValue(t *testing.T) {
	for fields, want := range map[string]string{
		"kind: ConfigMap, data: {k: YQ==}":                  "YQ== in /data/k",
		"kind: Secret, data: {k: YQ==}":                     "a in /data/k",
		"kind: Secret, data: {k: YQ==}, stringData: {k: b}": "b in /stringData/k",
		"kind: Secret, data: {k: '?'}":                      "an error",
		"kind: ConfigMap, data: {other: a}":                 " in ",
	} {
		value, field, err := new(Store).Wrap(testkit.Object(fields)).Value("k")
		got := value + " in " + field
		if err != nil {
			got = "an error"
		}
		testkit.Equal(t, fields, want, got)
	}
}
