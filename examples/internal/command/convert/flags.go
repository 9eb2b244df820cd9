package convert

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/cli/kube"
	"github.com/argobridge/argobridge/examples/internal/cli/logins"
	"github.com/argobridge/argobridge/examples/internal/cli/workers"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/live"
)

type config struct {
	flags   *pflag.FlagSet
	output  cli.Output
	kube    kube.Flags
	workers workers.Flags
	cache   workers.Cache
	read    fluxrepo.Options
	convert cutover.Options

	entry, registryConfig       string
	rulesFile, image            string
	toPlugin                    bool
	offline, adopt, fromCluster bool

	// stayManual is set if the releases are adopted, and are to sync only by hand afterwards too.
	stayManual bool
	// cluster is set if there is one to ask.
	cluster *live.Cluster
}

func defineFlags(command *cobra.Command) *config {
	c := &config{flags: command.Flags()}
	cli.Group(command, "Input", c.defineInput)
	cli.Group(command, "Cluster", func(flags *pflag.FlagSet) {
		flags.BoolVar(&c.fromCluster, "from-cluster", false,
			"ask the cluster for its versions, for what runs, and for the objects that the input lacks")
		c.kube.Define(flags)
	})
	cli.Group(command, "Rendering", c.defineRendering)
	cli.Group(command, "Destination", c.defineDestination)
	cli.Group(command, "Applications", c.defineApplications)
	cli.Group(command, "Output directory", c.defineFolder)
	cli.Group(command, "Plugin", func(flags *pflag.FlagSet) {
		flags.BoolVar(&c.toPlugin, "plugin", false, "keep the Flux files, and let the plugin render them inside Argo CD")
		flags.StringVar(&c.image, "plugin-image", "argobridge:latest", "`image` of the plugin's sidecar")
	})
	c.workers.Define(command, 0)
	c.output.Define(command, "yaml", "json")
	cli.Complete(command, "sync-policy", "automated", "manual")
	cli.Complete(command, "tracking-method", "annotation", "annotation+label", "label")
	return c
}

func (c *config) defineInput(flags *pflag.FlagSet) {
	flags.StringVar(&c.entry, "entry", "", "directory of ROOT that the cluster is bootstrapped from")
	flags.BoolVar(&c.convert.Kustomizations, "kustomizations", false, "also give each Flux Kustomization of the walk an Application")
	flags.StringVarP(&c.read.Namespace, "namespace", "n", "", "namespace for objects that have none")
	flags.Var(cli.Pairs(&c.read.Variables), "var", "value of a Flux variable, as `NAME=VALUE`")
	flags.StringSliceVar(&c.convert.LiteralVariables, "literal", nil,
		"variable whose ${NAME} is meant as it stands; * is all")
	flags.Var(cli.Pairs(&c.read.Sources), "source", "local copy of a Flux source, as `NAME=DIR`")
}

func (c *config) defineRendering(flags *pflag.FlagSet) {
	o := &c.convert
	flags.BoolVar(&o.NoRender, "no-render", false,
		"fetch and render nothing; the Applications will not sync by themselves")
	flags.StringVar(&o.ChartsDir, "charts", "",
		"directory of charts, as NAME/ or NAME-VERSION.tgz, to use in place of their sources")
	flags.BoolVar(&c.offline, "offline", false, "use local charts only")
	flags.StringVar(&c.registryConfig, "registry-config", "", "docker config with registry credentials (default: your own)")
	flags.StringVar(&o.KubeVersion, "kube-version", "1.34.0", "Kubernetes version of the cluster")
	flags.StringSliceVarP(&o.APIVersions, "api-versions", "a", nil,
		"further APIs of the cluster, as group/version[/Kind]")
	flags.BoolVar(&o.SkipClusterDrift, "skip-cluster-drift", false, "give no rules for fields that the cluster changes")
	flags.BoolVar(&o.FindRemedies, "remedy", false, "search each chart for the values under which it needs no rule")
	flags.IntVar(&o.Concurrency, "concurrency", 0, "releases to work on at once (default: twice the CPUs)")
	c.cache.Define(flags)
}

func (c *config) defineDestination(flags *pflag.FlagSet) {
	o := &c.convert
	flags.StringVar(&o.ArgoNamespace, "argo-namespace", "argocd", "namespace of the Applications")
	flags.StringVar(&o.ArgoVersion, "argo-version", "",
		"version of Argo CD, from 2.14 (default: the cluster's with --from-cluster, or else 3.4)")
	flags.StringVar((*string)(&o.Tracking), "tracking-method", "",
		"label, annotation or annotation+label (default: that of the version)")
	flags.StringVar(&o.Project, "project", "default", "AppProject of the Applications")
	flags.BoolVar(&o.Impersonation, "impersonation", false, "Argo CD syncs as its projects' service accounts, so tenants need not be held")
	flags.StringVar(&o.DestinationServer, "dest-server", "", "URL of the destination cluster (default: Argo CD's own)")
	flags.StringVar(&o.DestinationName, "dest-name", "", "name of the destination cluster")
	flags.StringVar(&o.ClusterName, "cluster-name", "",
		"end each new Application's name with this, where clusters share an Argo CD")
	flags.Var(cli.Pairs(&o.Clusters), "cluster",
		"Argo CD's name for the cluster behind a kubeConfig, as `NAMESPACE/SECRET=NAME`")
}

func (c *config) defineApplications(flags *pflag.FlagSet) {
	o := &c.convert
	flags.StringVar((*string)(&o.Sync), "sync-policy", string(mapping.SyncAutomated), "automated or manual")
	flags.BoolVar(&c.adopt, "adopt", false,
		"take over live objects safely: no automated sync and no finalizer until the cut-over ends")
	flags.BoolVar(&o.NoPrune, "no-prune", false, "keep automated sync from deleting objects")
	flags.BoolVar(&o.KeptObjectsProtected, "kept-objects-protected", false,
		"the live objects that Flux never deletes have Prune=false, so their Applications may prune")
	flags.BoolVar(&o.ServerSideApply, "server-side", false,
		"use server-side apply for releases whose spec and status do not say")
	flags.StringVar(&c.rulesFile, "rules", "", cli.RulesUsage)
	flags.BoolVar(&o.NewFieldsWritten, "new-fields-written", false,
		"the generated fields for which an existing Application is held are live by now")
	flags.StringArrayVar(&o.Accept, "accept", nil, "`name` of a dangerous change that an upgrade is meant to make")
	flags.BoolVar(&o.QualifyNames, "qualify-names", false,
		"start each new Application's name with its release's namespace")
	flags.BoolVar(&o.PinVersions, "pin-versions", false,
		"pin a branch too, and not only a range or a moving tag, to what runs or was rendered")
	flags.BoolVar(&o.FollowVersions, "follow-versions", false,
		"pin no range or moving tag, although a later chart may need other rules")
	flags.BoolVar(&o.AllowSecretValues, "allow-secret-values", false,
		"write values from Secrets into Applications, as plain text")
	flags.BoolVar(&o.WriteCredentials, "write-credentials", false, "copy credentials into the repository Secrets")
	flags.StringVar(&o.HarnessEnvironment, "harness-env", "",
		"label each Application with this Harness environment, and with a service")
}

func (c *config) defineFolder(flags *pflag.FlagSet) {
	o := &c.convert
	flags.StringVar(&o.Dir, "out-dir", "", "write one file for each object, a kustomization and a plan to this directory")
	flags.StringVar(&o.Git.URL, "git-url", "",
		"Git repository in which the output will live; allows Kustomize wrappers")
	flags.StringVar(&o.Git.Revision, "git-revision", "HEAD", "its branch")
	flags.StringVar(&o.Git.Path, "git-path", "",
		"its directory (default: where --out-dir is in its checkout, or else the top)")
	flags.BoolVar(&o.ValuesFiles, "values-files", false,
		"write each release's values, with their comments, to a file that the Application reads from Git")
	flags.StringVar(&o.Root, "root", "", "add an app-of-apps Application of this `name`, under which sync waves work")
}

// complete checks the flags against each other, and derives the options that follow from them.
func (c *config) complete(ctx context.Context, args []string, streams cli.Streams) error {
	o := &c.convert
	switch {
	case len(args) == 0 && (!c.fromCluster || c.entry != ""):
		return cli.ErrNoInput
	case !c.fromCluster && c.kube != (kube.Flags{}):
		return errors.New("a cluster is asked only with --from-cluster")
	case c.toPlugin && (c.entry == "" || o.Dir == "" || o.Root == "" || o.Git.URL == ""):
		return errors.New("--plugin needs --entry, --root, --out-dir and --git-url")
	case c.toPlugin && (o.ValuesFiles || o.PinVersions || c.kube.ArgoContext != ""):
		return errors.New("--plugin reads values and versions from the Flux files, in Argo CD's own cluster; " +
			"leave out --values-files, --pin-versions and --argo-context")
	case o.Kustomizations && c.entry == "" && len(args) > 0 && commandsForClusters(args[0]) != "":
		return errors.New("--kustomizations needs --entry; these clusters were found: " + commandsForClusters(args[0]))
	case o.Kustomizations && c.entry == "":
		return errors.New("--kustomizations needs --entry")
	case o.ValuesFiles && o.Git.URL == "":
		return errors.New("--values-files needs --git-url, since Argo CD reads the files from Git")
	case c.adopt && c.flags.Changed("sync-policy") && o.Sync == mapping.SyncAutomated:
		return errors.New("--adopt means manual sync until the cut-over ends; leave out --sync-policy")
	}
	var err error
	if o.ExtraRules, err = cli.ReadRules[argov1.ResourceIgnoreDifferences](c.rulesFile); err != nil {
		return err
	}
	if err := o.Validate(); err != nil {
		return err
	}
	if c.adopt {
		c.stayManual, o.Sync = o.Sync == mapping.SyncManual, mapping.SyncAdopt
	}
	o.ServiceAccountsEnforced = o.Impersonation
	if c.entry != "" {
		o.Checkout = args[0]
	}
	c.read.Stdin, c.read.AllowSecretValues = streams.In, o.AllowSecretValues
	// The other clusters matter to the plan, and to the names in an Argo CD that serves several.
	c.read.FindOtherEntries = o.Dir != "" || o.DestinationName != "" || o.DestinationServer != ""
	if o.NoRender {
		return nil
	}
	o.CacheDir = c.cache.Dir(ctx)
	registryLogins, err := logins.FromDockerConfig(c.registryConfig)
	// Each index is kept for as long as the program runs, so that all releases see the same versions.
	o.Fetcher = fetch.New(fetch.Options{
		Offline: c.offline, CacheDir: o.CacheDir, MaxAge: 24 * time.Hour, RegistryLogins: registryLogins,
	})
	c.read.Fetcher = o.Fetcher
	return err
}

// commandLine returns the command for the plan, and has to be called before anything changes the options.
// The plan goes into Git, so the values of variables are left out.
func (c *config) commandLine(args []string) []string {
	words := append([]string{"argobridge", "convert"}, args...)
	pairs := map[string]map[string]string{
		"var": c.read.Variables, "source": c.read.Sources, "cluster": c.convert.Clusters,
	}
	c.flags.VisitAll(func(flag *pflag.Flag) {
		name := "--" + flag.Name
		value := flag.Value.String()
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			value = strings.Join(list.GetSlice(), ",")
		}
		switch {
		case !flag.Changed:
		case flag.Value.Type() == "bool" && value == "true":
			words = append(words, name)
		case flag.Value.Type() == "bool":
			words = append(words, name+"="+value)
		case flag.Value.Type() == "pair":
			for _, key := range slices.Sorted(maps.Keys(pairs[flag.Name])) {
				shown := pairs[flag.Name][key]
				if flag.Name == "var" {
					shown = "..."
				}
				words = append(words, name, key+"="+shown)
			}
		default:
			words = append(words, name, value)
		}
	})
	return words
}
