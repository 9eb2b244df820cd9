// Package controller is the command that keeps an Argo CD Application for each
// Flux HelmRelease, and mirrors its state back into the HelmRelease's conditions.
// It uses only the library's public packages, so it also shows how to write such a controller.
package controller

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Command returns the command.
func Command() *cobra.Command {
	var c config
	command := &cobra.Command{
		Use:   "controller run",
		Short: "Keep an Argo CD Application for each Flux HelmRelease",
		Example: `  $0 run
  $0 run --mode managed --cluster-name eu --argo-kubeconfig principal.yaml`,
		ValidArgs:   []string{"run"},
		Annotations: map[string]string{cli.CleansUp: "true"},
		RunE:        cli.RunE(c.run),
	}
	c.defineFlags(command)
	return command
}

func (c *config) run(ctx context.Context, args []string, streams cli.Streams) ([]finding.Finding, error) {
	if !slices.Equal(args, []string{"run"}) {
		return nil, errors.New("the command is `controller run`; see --help")
	}
	if err := c.complete(); err != nil {
		return nil, err
	}
	c.bridge.Workers, c.bridge.Limits = c.workers.Start(ctx)
	defer c.bridge.Workers.Close()
	ctrl.SetLogger(zap.New(zap.WriteTo(streams.Err)))
	manager, err := newManager(ctx, c)
	if err != nil {
		return nil, err
	}
	return nil, manager.Start(ctx)
}
