package harness_test

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/harness"
)

const toFix = `# kept
kind: List
items:
- kind: Application
  metadata: {name: &n my-app, labels: {é: x, harness.io/serviceRef: *n, harness.io/envRef: 'on-'}}  # kept
- kind: ApplicationSet
  spec:
    template:
      metadata:
        labels:
          harness.io/serviceRef:   "my.app"   # kept
          harness.io/envRef: '{{env}}-x'
---
kind: ConfigMap
metadata: {labels: {harness.io/envRef: not-ours}}
`

func TestFix(t *testing.T) {
	// Both my-app and my.app would become my_app, so each gets a hash.
	want := strings.NewReplacer(
		"*n", `"my_app_4c9a75"`,
		"my.app", "my_app_13d7e3",
		"on-", "on",
	).Replace(toFix)
	testkit.Equal(t, "fixed", want, string(testkit.Must(harness.Fix([]byte(toFix), harness.FixOptions{}))))
}

// FuzzFix checks that manifests which parse still do afterwards.
func FuzzFix(f *testing.F) {
	f.Add(toFix)
	f.Add("{" + gitSet(true, "'a-{{.path.basename}}'") + "}")
	f.Add("kind: Application\r\nmetadata:\r\n labels:\r\n  harness.io/envRef: 1\r\n")
	f.Fuzz(func(t *testing.T, manifests string) {
		fixed, err := harness.Fix([]byte(manifests), harness.FixOptions{Templates: true, AddService: true, AddEnvironment: "e"})
		if err != nil {
			return
		}
		if unchanged := testkit.Must(yamlstream.Text([]byte(manifests))); string(fixed) == unchanged {
			return
		}
		if _, err := harness.Fix(fixed, harness.FixOptions{}); err != nil {
			t.Errorf("%q became %q: %v", manifests, fixed, err)
		}
	})
}
