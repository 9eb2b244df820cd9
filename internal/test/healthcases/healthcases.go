package healthcases

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

// Case is an object, and the health that Argo CD's own tests expect for it.
type Case struct {
	// Path is the file that holds the object.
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
	const customizations = "github.com/argoproj/argo-cd/v3/resource_customizations"
	list := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", customizations)
	dir := strings.TrimSpace(string(testkit.Must(list.Output())))
	var cases []Case
	for _, file := range testkit.Must(filepath.Glob(filepath.Join(dir, "*", "*", "health_test.yaml"))) {
		cases = append(cases, readSuite(file)...)
	}
	if len(cases) == 0 {
		t.Fatal("the module has no health cases")
	}
	t.Logf("%d cases", len(cases))
	return cases
}

// readSuite returns the cases in one health_test.yaml.
func readSuite(file string) []Case {
	var suite struct{ Tests []Case }
	readYAML(file, &suite)
	for i := range suite.Tests {
		c := &suite.Tests[i]
		c.Path = filepath.Join(filepath.Dir(file), c.Path)
		var object struct {
			Metadata struct{ DeletionTimestamp string }
		}
		readYAML(c.Path, &object)
		c.Deleting = object.Metadata.DeletionTimestamp != ""
	}
	return suite.Tests
}

func readYAML(file string, into any) {
	testkit.Check(yaml.Unmarshal(testkit.Must(os.ReadFile(file)), into))
}

// Check fails the test unless the answer is the expected one.
func (c Case) Check(t *testing.T, status, message string) {
	t.Helper()
	if c.Deleting {
		c.Want.Status, c.Want.Message = "Progressing", "Pending deletion"
	}
	testkit.Equal(t, c.Path, c.Want.Status+": "+c.Want.Message, status+": "+message)
}
