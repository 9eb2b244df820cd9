// Package tree has the flags of the commands that follow a repository's tree of Applications.
package tree

import (
	"context"
	"errors"
	"io"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/cli/logins"
	"github.com/argobridge/argobridge/examples/internal/cli/workers"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/plugin"
)

// Flags fill in an [apprender.Repository].
type Flags struct {
	*apprender.Repository
	roots, valuesFiles, set []string
	registryConfig          string
	variables               map[string]string
	workers                 workers.Flags
	cache                   workers.Cache
}

// Define adds the flags to a command.
func Define(command *cobra.Command, into *apprender.Repository) *Flags {
	f := &Flags{Repository: into}
	cli.Group(command, "Tree", func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&f.roots, "root", nil, "`file` or directory that is applied by hand (default: all that nothing else renders)")
		flags.StringArrayVarP(&f.valuesFiles, "values", "f", nil, "values `file` for a root that is a chart")
		flags.StringArrayVar(&f.set, "set", nil, "`NAME=VALUE` for a root that is a chart")
		flags.StringArrayVar(&f.Exclude, "exclude", nil, "`path` or pattern that is not searched for roots")
	})
	cli.Group(command, "Rendering", func(flags *pflag.FlagSet) {
		flags.StringVar(&f.ChartsDir, "charts", "", "directory of charts, as NAME/ or NAME-VERSION.tgz, to use in place of their sources")
		flags.Var(cli.Pairs(&f.Sources), "source", "local copy of a Git repository, as `URL=DIR`")
		flags.BoolVar(&f.Offline, "offline", false, "use local charts and repositories only")
		flags.StringVar(&f.registryConfig, "registry-config", "", "docker config with registry credentials (default: your own)")
		flags.StringVar(&f.ArgoVersion, "argo-version", "", "version of Argo CD, from 2.14 (default: the one in the input, or else 3.4)")
		flags.StringVar(&f.KubeVersion, "kube-version", "", "Kubernetes version of the clusters (default 1.34.0)")
		flags.StringSliceVarP(&f.APIVersions, "api-versions", "a", nil, "further APIs of the clusters, as group/version[/Kind]")
		flags.Var(cli.Pairs(&f.variables), "var", "value of a Flux variable that only the cluster has, for the plugin, as `NAME=VALUE`")
		f.cache.Define(flags)
	})
	f.workers.Define(command, 0)
	return f
}

// Start completes the options, and returns the paths to read and a function that ends the workers.
func (f *Flags) Start(ctx context.Context, args []string, stdin io.Reader) (paths []string, stop func(), err error) {
	for _, root := range f.roots {
		f.Roots = append(f.Roots, apprender.Root{Path: root, ValuesFiles: f.valuesFiles, Set: f.set})
	}
	switch {
	case len(f.roots) == 0 && len(f.valuesFiles)+len(f.set) > 0:
		return nil, nil, errors.New("--values and --set are for the chart that --root names")
	case len(args) == 0 && len(f.roots) == 0:
		return nil, nil, cli.ErrNoInput
	case len(args) == 0:
		args = []string{"."}
	}
	registryLogins, err := logins.FromDockerConfig(f.registryConfig)
	if err != nil {
		return nil, nil, err
	}
	f.Stdin, f.CacheDir, f.Plugins = stdin, f.cache.Dir(ctx), plugin.Offline(f.variables)
	// Each index is kept for as long as the program runs, so that all Applications see the same versions.
	f.Fetcher = fetch.New(fetch.Options{Offline: f.Offline, CacheDir: f.CacheDir, MaxAge: 24 * time.Hour, RegistryLogins: registryLogins})
	f.Workers, f.Limits = f.workers.Start(ctx)
	// Charts are read and dropped one after another, so with the default the collector would run all the time.
	before := debug.SetGCPercent(300)
	return args, func() {
		f.Workers.Close()
		debug.SetGCPercent(before)
	}, nil
}

// Hints are for the settings that these flags have.
var Hints = cli.Hints{
	BySetting: map[finding.Setting]string{
		finding.SetSources:      "That is --source URL=DIR.",
		finding.SetRoots:        "See --root, --values, --set and --exclude.",
		finding.SetAccept:       "Add that as a key under accept in .argobridge.yaml, with a new reason as its value.",
		finding.SetArgoVersion:  "That is --argo-version.",
		finding.SetChartsDir:    "That is --charts.",
		finding.SetCapabilities: "See --kube-version and --api-versions.",
		finding.SetLimits:       "See --render-memory and --render-timeout.",
	},
	ByCode: map[string]string{finding.AbsentAPI: "That is --api-versions."},
}
