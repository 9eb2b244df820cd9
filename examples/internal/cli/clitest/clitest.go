// Package clitest runs commands in tests.
package clitest

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/argobridge/argobridge/examples/internal/cli"
)

// Run runs a program as its process would, and returns its output and exit status.
func Run(t testing.TB, command func() *cobra.Command, stdin string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs strings.Builder
	streams := cli.Streams{In: strings.NewReader(stdin), Out: &out, Err: &errs}
	status = cli.Run(t.Context(), command(), args, streams)
	return out.String(), errs.String(), status
}
