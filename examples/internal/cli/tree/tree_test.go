package tree

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/apprender"
)

func TestStart(t *testing.T) {
	type outcome struct {
		Paths   []string
		Roots   []apprender.Root
		Refusal string
	}
	for line, want := range map[string]outcome{
		"apps":               {Paths: []string{"apps"}},
		"":                   {Refusal: cli.ErrNoInput.Error()},
		"apps -f a.yaml":     {Refusal: "--values and --set are for the chart that --root names"},
		"--root r --set a=1": {Paths: []string{"."}, Roots: []apprender.Root{{Path: "r", Set: []string{"a=1"}}}},
	} {
		command := &cobra.Command{}
		flags := Define(command, &apprender.Repository{})
		testkit.Check(command.ParseFlags(strings.Fields(line)))
		paths, stop, err := flags.Start(t.Context(), command.Flags().Args(), nil)
		got := outcome{Paths: paths, Roots: flags.Roots}
		if err != nil {
			got.Refusal = err.Error()
		} else {
			stop()
		}
		testkit.Equal(t, line, want, got)
	}
}
