// Package command puts the subcommands together. Each has a package of its own below this one.
package command

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/command/check"
	"github.com/argobridge/argobridge/examples/internal/command/controller"
	"github.com/argobridge/argobridge/examples/internal/command/convert"
	"github.com/argobridge/argobridge/examples/internal/command/cutover"
	"github.com/argobridge/argobridge/examples/internal/command/diff"
	"github.com/argobridge/argobridge/examples/internal/command/harnesscheck"
	"github.com/argobridge/argobridge/examples/internal/command/ignoregen"
	"github.com/argobridge/argobridge/examples/internal/command/plugin"
	"github.com/argobridge/argobridge/examples/internal/command/status"
)

// Root returns the program argobridge.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "argobridge COMMAND",
		Short: "Move Helm releases from Flux to Argo CD, and keep them Synced there",
		Example: `  # Convert one cluster of a Flux repository, and see whether it can be taken over.
  $0 convert . --entry clusters/prod --adopt --out-dir argocd/prod
  $0 cutover verify argocd/prod

  # Check the Applications of an Argo CD repository, and add the rules that they lack.
  $0 check apps --fix

  # Find the ignore rules that a chart needs.
  $0 ignoregen ./charts/shop -f values-prod.yaml`,
	}
	root.AddCommand(
		convert.Command(), cutover.Command(), check.Command(), diff.Command(), ignoregen.Command(), status.Command(),
		harnesscheck.Command(), plugin.Command(), controller.Command(), versionCommand(),
	)
	return root
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and those of the libraries that decide the results",
		Args:  cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			info, _ := debug.ReadBuildInfo()
			info = cmp.Or(info, &debug.BuildInfo{})
			fmt.Fprintln(command.OutOrStdout(), "argobridge", cli.Version())
			libraries := map[string]string{
				"helm.sh/helm/v3":                "Helm",
				"github.com/argoproj/argo-cd/v3": "Argo CD",
				"sigs.k8s.io/kustomize/api":      "kustomize API",
			}
			for _, module := range info.Deps {
				if name := libraries[module.Path]; name != "" {
					fmt.Fprintln(command.OutOrStdout(), name, module.Version)
				}
			}
		},
	}
}
