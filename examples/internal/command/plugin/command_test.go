package plugin

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
)

// Argo CD prunes whatever is missing from a render that succeeds, so a failure must print nothing and not exit with 0.
func TestAFailedRenderGivesNoManifests(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	const valid = "{repoURL: 'https://git.example.com/fleet.git', revision: main, entry: clusters/prod, root: prod}"
	for config, want := range map[string]string{
		"{entry: [":     "configuration",
		"{entri: prod}": "entri",
		valid:           "no configuration has been provided",
	} {
		stdout, stderr, status := clitest.Run(t, Command, "", "render", "--config", config)
		if stdout != "" || status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, output %q, and %q should have %q", config, status, stdout, stderr, want)
		}
	}
}
