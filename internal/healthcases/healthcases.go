// Package healthcases reads, for tests, the health cases in the Argo CD module that this one depends on.
package healthcases

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/testkit"
)

// Case is an object, and the health that Argo CD's own tests expect for it.
type Case struct {
	Path string `json:"inputPath"`
	Want struct {
		Status, Message string
	} `json:"healthStatus"`
	// Deleting is set if the object is being deleted. Argo CD's tests call the script
	// directly, but Argo CD itself answers for such an object without it.
	Deleting bool
}

// All returns the cases of every health_test.yaml.
func All(t *testing.T) []Case {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "github.com/argoproj/argo-cd/v3/resource_customizations")
	var cases []Case
	for _, file := range testkit.Must(filepath.Glob(strings.TrimSpace(string(testkit.Must(list.Output()))) + "/*/*/health_test.yaml")) {
		var suite struct{ Tests []Case }
		testkit.Check(yaml.Unmarshal(testkit.Must(os.ReadFile(file)), &suite))
		for _, c := range suite.Tests {
			c.Path = filepath.Join(filepath.Dir(file), c.Path)
			var object struct {
				Metadata struct{ DeletionTimestamp string }
			}
			testkit.Check(yaml.Unmarshal(testkit.Must(os.ReadFile(c.Path)), &object))
			c.Deleting = object.Metadata.DeletionTimestamp != ""
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		t.Fatal("the module has no health cases")
	}
	t.Logf("%d cases", len(cases))
	return cases
}

// Check fails the test unless the answer is the expected one.
func (c Case) Check(t *testing.T, status, message string) {
	t.Helper()
	if c.Deleting {
		c.Want.Status, c.Want.Message = "Progressing", "Pending deletion"
	}
	testkit.Equal(t, c.Path, c.Want.Status+": "+c.Want.Message, status+": "+message)
}
