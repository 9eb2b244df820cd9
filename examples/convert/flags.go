package main

import (
	"errors"
	"strings"
	"time"

	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

const usage = `Turn Flux HelmReleases into Argo CD Applications with the ignore rules that their charts need.

Usage:
  convert PATH... [flags]                    files, folders or - for standard input
  convert ROOT [FILE...] --entry DIR [flags] a repository, as Flux builds it from DIR;
                                             objects in the files stand in for its own`

// wholeRun keeps each index for as long as the program runs, so that all releases see the same versions.
const wholeRun = 24 * time.Hour

type config struct {
	*cli.Flags
	read                fluxrepo.Options
	bridge              bridge.Options
	entry, outDir, root string
	offline             bool
}

func parseFlags(args []string, streams cli.Streams) (*config, error) {
	c := &config{Flags: cli.NewFlags(usage, streams, "yaml", "json")}
	b := &c.bridge

	c.StringVar(&c.entry, "entry", "", "folder of ROOT that the cluster is bootstrapped from")
	c.StringVarP(&c.read.Namespace, "namespace", "n", "", "namespace for objects that have none")
	c.Var(pairs{&c.read.Variables}, "var", "value of a Flux variable, as `NAME=VALUE`")
	c.StringSliceVar(&b.LiteralVariables, "literal", nil, "variable whose ${NAME} is meant as it stands; * is all")
	c.Var(pairs{&c.read.Sources}, "source", "local copy of a Flux source, as `NAME=FOLDER`")

	c.BoolVar(&b.NoRender, "no-render", false, "fetch and render nothing; the Applications will not sync by themselves")
	c.StringVar(&b.ChartsDir, "charts", "", "folder of charts, as NAME/ or NAME-VERSION.tgz, to use in place of their sources")
	c.BoolVar(&c.offline, "offline", false, "use local charts only")
	registryConfig := c.String("registry-config", "", "docker config with registry logins (default: your own)")
	c.StringVar(&b.KubeVersion, "kube-version", "1.34.0", "Kubernetes version of the cluster")
	c.StringSliceVarP(&b.APIVersions, "api-versions", "a", nil, "further APIs of the cluster, as group/version[/Kind]")
	c.BoolVar(&b.SkipClusterDrift, "skip-cluster-drift", false, "give no rules for fields that the cluster changes")
	c.IntVar(&b.Concurrency, "concurrency", 0, "releases to work on at once (default: twice the CPUs)")

	c.StringVar(&b.ArgoNamespace, "argo-namespace", "argocd", "namespace of the Applications")
	c.StringVar(&b.ArgoVersion, "argo-version", "3.4", "version of Argo CD, from 2.14")
	c.StringVar(&b.Project, "project", "default", "AppProject of the Applications")
	c.StringVar(&b.DestinationServer, "dest-server", "", "URL of the destination cluster (default: Argo CD's own)")
	c.StringVar(&b.DestinationName, "dest-name", "", "name of the destination cluster")
	c.Var(pairs{&b.Clusters}, "cluster", "Argo CD's name for the cluster behind a kubeConfig, as `SECRET=NAME`")
	c.StringVar((*string)(&b.Tracking), "tracking-method", "", "label, annotation or annotation+label (default: that of the version)")
	sync := c.String("sync-policy", string(mapping.SyncAutomated), "automated or manual")
	adopt := c.Bool("adopt", false, "take over live objects safely: manual sync, no prune, no finalizer")
	c.BoolVar(&b.NoPrune, "no-prune", false, "keep automated sync from deleting objects")
	c.BoolVar(&b.ServerSideApply, "server-side", false, "use server-side apply for releases that do not say")
	c.BoolVar(&b.QualifyNames, "qualify-names", false, "start each new Application's name with its release's namespace")
	c.BoolVar(&b.PinVersions, "pin-versions", false, "replace a range, moving tag or branch by what was rendered")
	c.BoolVar(&b.AllowSecretValues, "allow-secret-values", false, "write values from Secrets into Applications, as plain text")
	c.BoolVar(&b.WriteCredentials, "write-credentials", false, "copy credentials into the repository Secrets")
	c.StringVar(&b.HarnessEnvironment, "harness-env", "", "label each Application with this Harness environment, and with a service")

	c.StringVar(&c.outDir, "out-dir", "", "write one file per object, a kustomization and a plan to this folder")
	c.StringVar(&b.Git.URL, "git-url", "", "Git repository in which the output will live; allows Kustomize wrappers")
	c.StringVar(&b.Git.Revision, "git-revision", "HEAD", "its branch")
	c.StringVar(&b.Git.Path, "git-path", "", "its folder (default: where --out-dir is in its checkout, or else the top)")
	c.StringVar(&c.root, "root", "", "add an app-of-apps Application of this `name`, under which sync waves work")

	if err := c.Parse(args); err != nil {
		return nil, err
	}
	switch b.Sync = mapping.SyncMode(*sync); {
	case c.NArg() == 0:
		return nil, errors.New("give a file, a folder or - for standard input; see --help")
	case *adopt && c.Changed("sync-policy") && b.Sync == mapping.SyncAutomated:
		return nil, errors.New("--adopt means manual sync; leave out --sync-policy")
	case *adopt:
		b.Sync = mapping.SyncAdopt
	}
	c.read.Stdin, c.read.AllowSecretValues = streams.In, b.AllowSecretValues
	var err error
	if b.Git.Path == "" && c.outDir != "" {
		root := ""
		if c.entry != "" {
			root = c.Arg(0)
		}
		if b.Git.Path, err = pathInCheckout(c.outDir, root); err != nil {
			return nil, err
		}
	}
	if !b.NoRender {
		b.DockerConfig, err = cli.DockerConfig(*registryConfig)
	}
	return c, err
}

// pairs is a repeatable KEY=VALUE flag. Unlike pflag's own, it leaves commas and quotes in the value alone.
type pairs struct{ into *map[string]string }

func (pairs) String() string { return "" }
func (pairs) Type() string   { return "pair" }

func (p pairs) Set(text string) error {
	key, value, found := strings.Cut(text, "=")
	if !found || key == "" {
		return errors.New("it is not of the form KEY=VALUE")
	}
	if *p.into == nil {
		*p.into = map[string]string{}
	}
	(*p.into)[key] = value
	return nil
}
