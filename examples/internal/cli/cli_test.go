package cli_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

func TestAFileNameInAFatalErrorStaysText(t *testing.T) {
	failing := func() *cobra.Command {
		return &cobra.Command{Use: "check", RunE: func(*cobra.Command, []string) error {
			return errors.New("reading a\n::warning::b\x1b[31m\u2028c")
		}}
	}
	_, stderr, status := clitest.Run(t, failing, "")
	testkit.Equal(t, "standard error", "check: reading a ::warning::b [31m c\n", stderr)
	testkit.Equal(t, "the exit status", 2, status)
}

func TestNoLineOfAMessageStartsAWorkflowCommand(t *testing.T) {
	var out strings.Builder
	message := "The chart says " + strings.Repeat("::warning::x ", 30)
	cli.WriteFindings(&out, []finding.Finding{{Severity: finding.Error, Message: message}}, false)
	for line := range strings.Lines(out.String()) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			t.Errorf("a runner would obey %q", line)
		}
	}
}
