// Package plugin is the command that runs a Flux repository inside Argo CD.
package plugin

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/cli/kube"
	"github.com/argobridge/argobridge/examples/internal/cli/workers"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/plugin"
)

// Command returns the command.
func Command() *cobra.Command {
	command := &cobra.Command{
		Use:   "plugin COMMAND",
		Short: "Run a Flux repository on Argo CD unchanged, as a config management plugin",
		Long: `Run a Flux repository on Argo CD unchanged. Argo CD runs these commands; "convert --plugin" writes what installs them.
They find the cluster as kubectl does, or else by their service account.`,
	}
	command.AddCommand(renderCommand(), refreshCommand())
	return command
}

func renderCommand() *cobra.Command {
	var text string
	var cache workers.Cache
	command := &cobra.Command{Use: "render --config YAML", Short: "Answer one request of argocd-cmp-server", Args: cobra.NoArgs}
	command.Flags().StringVar(&text, "config", "", "what the plugin serves, as `YAML`")
	cache.Define(command.Flags())
	command.RunE = cli.RunE(func(ctx context.Context, _ []string, streams cli.Streams) ([]finding.Finding, error) {
		// The process is short, so the collector has to run only once the heap is large.
		defer debug.SetGCPercent(debug.SetGCPercent(400))
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(320 << 20))
		config, err := plugin.ParseConfig(text)
		if err != nil {
			return nil, err
		}
		cluster, err := kube.Config("", "")
		if err != nil {
			return nil, err
		}
		p, err := plugin.New(config, plugin.Options{Cluster: cluster, CacheDir: cache.Dir(ctx)})
		if err != nil {
			return nil, err
		}
		stream, err := p.Generate(ctx, ".", os.Getenv)
		if err == nil {
			_, err = streams.Out.Write(stream)
		}
		return nil, err
	})
	return command
}

func refreshCommand() *cobra.Command {
	var namespace string
	command := &cobra.Command{Use: "refresh", Short: "Refresh each Application at the interval of its Flux object", Args: cobra.NoArgs}
	command.Flags().StringVar(&namespace, "argo-namespace", "argocd", "namespace of the Applications")
	command.RunE = cli.RunE(func(ctx context.Context, _ []string, streams cli.Streams) ([]finding.Finding, error) {
		cluster, err := kube.Config("", "")
		if err != nil {
			return nil, err
		}
		refresher, err := plugin.NewRefresher(cluster, namespace)
		for ticks := time.Tick(10 * time.Second); err == nil && ctx.Err() == nil; {
			names, failure := refresher.Refresh(ctx, time.Now())
			if len(names) > 0 {
				fmt.Fprintln(streams.Err, "Refreshed:", strings.Join(names, ", "))
			}
			if failure != nil {
				fmt.Fprintln(streams.Err, "This is tried again:", cli.Printable(failure.Error()))
			}
			select {
			case <-ctx.Done():
			case <-ticks:
			}
		}
		return nil, err
	})
	return command
}
