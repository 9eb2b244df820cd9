package command_test

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
	"github.com/argobridge/argobridge/examples/internal/command"
)

func TestHelpAndStatus(t *testing.T) {
	for args, want := range map[string]struct {
		text   string
		status int
	}{
		"":                               {"cutover ", 0},
		"version":                        {"argobridge ", 0},
		"completion bash":                {"__start_argobridge", 0},
		"__complete convert -o ":         {"json", 0},
		"convert --help":                 {"Output directory:\n      --out-dir", 0},
		"help ignoregen":                 {"Examples:", 0},
		"cutover start --help":           {"--dry-run", 0},
		"convrt":                         {`unknown command "convrt"`, 2},
		"convert --wrong":                {"argobridge convert: unknown flag", 2},
		"convert - --context x":          {"only with --from-cluster", 2},
		"cutover begin out":              {"the step is verify, start", 2},
		"cutover start":                  {"give the output directory", 2},
		"cutover start . --kubeconfig x": {"x: no such file", 2},
		"controller":                     {"controller run", 2},
	} {
		words := strings.Split(args, " ")
		if args == "" {
			words = nil
		}
		stdout, stderr, status := clitest.Run(t, command.Root, "", words...)
		if status != want.status || !strings.Contains(stdout+stderr, want.text) {
			t.Errorf("%q: status %d, output:\n%s%s", args, status, stdout, stderr)
		}
	}
}
