package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
)

const (
	modeInCluster  = "in-cluster"
	modeAutonomous = "autonomous"
	modeManaged    = "managed"

	defaultServer = "https://kubernetes.default.svc"
)

type config struct {
	mode, kubeconfig, argoKubeconfig, clusterName string
	unsuffixedCharts                              []string
	bridge                                        bridge.Options
	repositorySecrets                             bool

	concurrency                           int
	selector                              labels.Selector
	leaderElect                           bool
	leaderNamespace                       string
	metricsAddress, probeAddress, certDir string
	metricsSecure, enableHTTP2            bool
}

func parseFlags(args []string, help io.Writer) (*config, error) {
	c := &config{}
	b := &c.bridge
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	flags.Usage = func() {
		fmt.Fprintf(help, "Keep an Argo CD Application for each Flux HelmRelease.\n\nUsage:\n  controller run [flags]\n\nFlags:\n%s", flags.FlagUsages())
	}
	flags.StringVar(&c.mode, "mode", modeInCluster, "where Applications go: in-cluster, autonomous or managed")
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig of the cluster with the HelmReleases (default: the usual places)")
	flags.StringVar(&c.argoKubeconfig, "argo-kubeconfig", "", "kubeconfig of the principal; managed mode needs it")
	flags.StringVar(&c.clusterName, "cluster-name", "", "name of this cluster's agent; managed mode needs it")
	flags.StringSliceVar(&c.unsuffixedCharts, "unsuffixed-charts", []string{"ace"}, "charts whose Applications get no -CLUSTER in managed mode")
	flags.StringVar(&b.ArgoNamespace, "argo-namespace", "", "namespace of the Applications (default: discovered)")
	flags.StringVar(&b.DestinationServer, "argo-dest-server", defaultServer, "URL of the destination cluster")
	flags.StringVar(&b.DestinationName, "argo-dest-name", "", "name of the destination cluster, in place of its URL")
	flags.StringVar(&b.Project, "argo-project", "default", "AppProject of the Applications")
	flags.StringVar(&b.ArgoVersion, "argo-version", "3.4", "version of Argo CD, from 2.14")
	flags.BoolVar(&b.ServerSideApply, "server-side", false, "use server-side apply for releases that do not say")
	flags.BoolVar(&b.AllowSecretValues, "allow-secret-values", false, "write values from Secrets into Applications, as plain text")
	flags.BoolVar(&b.NoCrossNamespaceRefs, "no-cross-namespace-refs", false, "refuse sources in another namespace than the release's")
	flags.BoolVar(&c.repositorySecrets, "repository-secrets", false, "keep a repository Secret, with credentials, for each source that needs one")
	flags.IntVar(&c.concurrency, "concurrent", 4, "releases to reconcile at once")
	selector := flags.String("watch-label-selector", "", "handle only HelmReleases with these labels, such as sharding.fluxcd.io/key=shard1")
	flags.BoolVar(&c.leaderElect, "leader-elect", false, "let only one replica of each shard work")
	flags.StringVar(&c.leaderNamespace, "leader-election-namespace", "", "namespace of the Lease (default: the Pod's)")
	flags.StringVar(&c.metricsAddress, "metrics-bind-address", "0", "address for metrics; 0 is off")
	flags.BoolVar(&c.metricsSecure, "metrics-secure", true, "serve metrics over HTTPS, with authentication and authorization")
	flags.StringVar(&c.certDir, "cert-dir", "", "folder with tls.crt and tls.key for metrics (default: self-signed)")
	flags.BoolVar(&c.enableHTTP2, "enable-http2", false, "allow HTTP/2 for metrics")
	flags.StringVar(&c.probeAddress, "health-probe-bind-address", ":8081", "address for /healthz and /readyz")
	if err := flags.Parse(args); err != nil {
		return nil, fmt.Errorf("%w; see --help", err)
	}
	if b.DestinationName != "" && b.DestinationServer == defaultServer {
		b.DestinationServer = ""
	}
	// Pinning is what keeps the rules with the version that is deployed.
	b.PinVersions, b.WriteCredentials = true, c.repositorySecrets
	var err error
	if c.selector, err = labels.Parse(*selector); err != nil {
		return nil, fmt.Errorf("--watch-label-selector: %w", err)
	}
	if !slices.Equal(flags.Args(), []string{"run"}) {
		return nil, errors.New("the command is `controller run`; see --help")
	}
	return c, c.validate()
}

func (c *config) validate() error {
	switch managed := c.mode == modeManaged; {
	case !managed && c.mode != modeInCluster && c.mode != modeAutonomous:
		return fmt.Errorf("--mode is in-cluster, autonomous or managed, not %q", c.mode)
	case managed && (c.argoKubeconfig == "" || c.clusterName == ""):
		return errors.New("managed mode needs --argo-kubeconfig and --cluster-name")
	case managed && len(validation.IsDNS1123Label(c.clusterName)) > 0:
		return fmt.Errorf("--cluster-name %q cannot name a namespace", c.clusterName)
	case !managed && c.argoKubeconfig != "":
		return errors.New("--argo-kubeconfig is for managed mode")
	case c.concurrency < 1:
		return errors.New("--concurrent is at least 1")
	}
	// Projecting nothing checks the options.
	_, err := mapping.ProjectAll(context.Background(), mapping.Input{}, c.bridge.Options)
	return err
}
