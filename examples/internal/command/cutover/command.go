// Package cutover is the command that moves running releases from Flux to Argo CD, in steps that check before they act.
package cutover

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/cli/kube"
	"github.com/argobridge/argobridge/examples/internal/cli/logins"
	"github.com/argobridge/argobridge/examples/internal/cli/workers"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/live"
)

// step is one subcommand.
type step struct {
	name, short, long string
	take              func(live.Cutover, context.Context) ([]live.Result, error)
}

var steps = []step{
	{
		name: "verify", take: live.Cutover.Verify,
		short: "Say whether Argo CD would deploy what Flux has deployed",
		long: `Render each Application, and compare it with the chart version, the values and the objects that Flux has
deployed, and keep what is live. It changes nothing. Its findings name fields, and never show a value.`,
	},
	{
		name: "start", take: live.Cutover.Start,
		short: "Fence each HelmRelease, and let Argo CD sync",
		long: `Verify each release, stop Flux from acting on it, and sync its Application without pruning
and without hooks. Kustomizations keep running, unless they were converted too.
Afterwards, remove the HelmReleases from Git as PLAN.md says.`,
	},
	{
		name: "finish", take: live.Cutover.Finish,
		short: "Delete each HelmRelease, and switch automated sync on",
		long: `Delete each started HelmRelease and Helm's records, switch automated sync on where nothing holds it, and
update the directory. It is refused while Flux could bring the HelmRelease back. There is no way back from this step.`,
	},
	{
		name: "undo", take: live.Cutover.Undo,
		short: "Give each release back to Flux",
		long: "Delete each Application, and none of its objects, and lift the fence. " +
			"It works at any point before finish.",
	},
	{
		name: "status", take: live.Cutover.Status,
		short: "Show where each release stands",
		long:  "Show where each release and each Kustomization stands, and what still needs Flux. It only reads.",
	},
}

// Command returns the command, with a subcommand for each step.
func Command() *cobra.Command {
	command := &cobra.Command{
		Use:   "cutover STEP OUT_DIR",
		Short: "Move running releases from Flux to Argo CD",
		Long: `Move the releases of an output directory from Flux to Argo CD.
The state is kept in the cluster, so each step can be stopped and run again.`,
		Example: `  $0 verify argocd/prod
  $0 start argocd/prod --only retail/shop
  # Remove the HelmRelease from Git as PLAN.md says, and push.
  $0 finish argocd/prod --only retail/shop`,
		Annotations: map[string]string{cli.CleansUp: "true"},
		// Without this, cobra would answer a missing or misspelled step with the help, and with status 0.
		RunE: func(*cobra.Command, []string) error {
			return errors.New("the step is verify, start, finish, undo or status; see --help")
		},
	}
	for _, s := range steps {
		command.AddCommand(s.command())
	}
	return command
}

type config struct {
	workers workers.Flags
	step
	output                        cli.Output
	kube                          kube.Flags
	cutover                       live.Cutover
	remoteContext, registryConfig string
	offline                       bool
	// needingFlux is nil unless the step is status.
	needingFlux []finding.Object
}

func (s step) command() *cobra.Command {
	c := config{step: s}
	command := &cobra.Command{Use: s.name + " OUT_DIR", Short: s.short, Long: s.long, RunE: cli.RunE(c.run)}
	o := &c.cutover
	cli.Group(command, "Releases", func(flags *pflag.FlagSet) {
		flags.StringSliceVar(&o.Only, "only", nil,
			"take only this NAMESPACE, or this `NAMESPACE/NAME` of a release or a Kustomization")
		flags.StringArrayVar(&o.Accept, "accept", nil,
			"go on in spite of this `difference`, as a refusal spells it, or of all with a CODE")
		flags.BoolVar(&o.DryRun, "dry-run", false, "list the changes, and make none")
		flags.DurationVar(&o.Timeout, "timeout", 5*time.Minute, "longest wait for Flux or Argo CD, for each release")
	})
	cli.Group(command, "Clusters", func(flags *pflag.FlagSet) {
		c.kube.Define(flags)
		flags.StringVar(&c.remoteContext, "remote-context", "",
			"context of the cluster to which a release with a kubeConfig deploys")
	})
	cli.Group(command, "Charts", func(flags *pflag.FlagSet) {
		flags.StringVar(&o.ChartsDir, "charts", "",
			"directory of charts, as NAME/ or NAME-VERSION.tgz, to use in place of their sources")
		flags.BoolVar(&c.offline, "offline", false, "use local charts only")
		flags.StringVar(&c.registryConfig, "registry-config", "",
			"docker config with registry credentials (default: your own)")
	})
	c.workers.Define(command, 0)
	c.output.Define(command, "table", "json")
	return command
}

func (c *config) run(ctx context.Context, args []string, streams cli.Streams) ([]finding.Finding, error) {
	if len(args) != 1 {
		return nil, errors.New("give the output directory of a conversion; see --help")
	}
	o := c.cutover
	o.Dir = args[0]
	o.Workers, o.Limits = c.workers.Start(ctx)
	defer o.Workers.Close()
	o.Progress = func(release types.NamespacedName, message string) {
		fmt.Fprintln(streams.Err, cli.Printable(release.String()+": "+message))
	}
	var err error
	if o.Flux, err = c.kube.Connect(c.kube.Context); err != nil {
		return nil, err
	}
	if o.Argo, err = c.kube.ConnectIfGiven(c.kube.ArgoContext); err != nil {
		return nil, err
	}
	if o.Remote, err = c.kube.ConnectIfGiven(c.remoteContext); err != nil {
		return nil, err
	}
	registryLogins, err := logins.FromDockerConfig(c.registryConfig)
	if err != nil {
		return nil, err
	}
	o.Fetcher = fetch.New(fetch.Options{Offline: c.offline, RegistryLogins: registryLogins})
	results, err := c.take(o, ctx)
	if err != nil {
		return nil, err
	}
	if c.name == "status" {
		if c.needingFlux, err = o.Flux.NeedingFlux(ctx); err != nil {
			return nil, err
		}
	}
	return c.report(streams, results)
}
