package controller

import (
	"errors"
	"fmt"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/cli/workers"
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
	principalNamespace, registryConfig            string
	unsuffixedCharts                              []string
	bridge                                        bridge.Options
	rulesFile                                     string
	repositorySecrets, crossNamespaceLookups      bool

	workers                               workers.Flags
	concurrency                           int
	selectorText                          string
	selector                              labels.Selector
	leaderElect                           bool
	leaderNamespace                       string
	metricsAddress, probeAddress, certDir string
	metricsSecure, enableHTTP2            bool
}

func (c *config) defineFlags(command *cobra.Command) {
	cli.Group(command, "Clusters", c.defineClusters)
	cli.Group(command, "Applications", c.defineApplications)
	cli.Group(command, "Process", c.defineProcess)
	// The Pod's memory has to hold all workers at their limit, however many CPUs its node has.
	c.workers.Define(command, 2)
	cli.Complete(command, "mode", modeInCluster, modeAutonomous, modeManaged)
}

func (c *config) defineClusters(flags *pflag.FlagSet) {
	flags.StringVar(&c.mode, "mode", modeInCluster, "where Applications go: in-cluster, autonomous or managed")
	flags.StringVar(&c.kubeconfig, "kubeconfig", "",
		"kubeconfig of the cluster with the HelmReleases (default: the usual places)")
	flags.StringVar(&c.argoKubeconfig, "argo-kubeconfig", "", "kubeconfig of the principal; managed mode needs it")
	flags.StringVar(&c.clusterName, "cluster-name", "", "name of this cluster's agent; managed mode needs it")
	flags.StringVar(&c.principalNamespace, "principal-namespace", "argocd",
		"namespace in which the principal runs; in managed mode, repository Secrets go there")
	flags.StringSliceVar(&c.unsuffixedCharts, "unsuffixed-charts", []string{"ace"},
		"charts whose Applications get no -CLUSTER in managed mode")
}

func (c *config) defineApplications(flags *pflag.FlagSet) {
	b := &c.bridge
	flags.StringVar(&b.ArgoNamespace, "argo-namespace", "", "namespace of the Applications (default: discovered)")
	flags.StringVar(&b.DestinationServer, "argo-dest-server", defaultServer, "URL of the destination cluster")
	flags.StringVar(&b.DestinationName, "argo-dest-name", "", "name of the destination cluster, in place of its URL")
	flags.StringVar(&b.Project, "argo-project", "default", "AppProject of the Applications")
	flags.StringVar(&b.ArgoVersion, "argo-version", "", "version of Argo CD, from 2.14 (default: the one that runs, or else 3.4)")
	flags.BoolVar(&b.ServerSideApply, "server-side", false, "use server-side apply for releases that do not say")
	flags.StringVar(&c.rulesFile, "rules", "", cli.RulesUsage)
	flags.BoolVar(&b.AllowSecretValues, "allow-secret-values", false,
		"write values from Secrets into Applications, as plain text")
	flags.BoolVar(&b.NoCrossNamespaceRefs, "no-cross-namespace-refs", false,
		"refuse sources in another namespace than the release's")
	flags.BoolVar(&c.crossNamespaceLookups, "allow-cross-namespace-lookups", false,
		"let a chart look up ConfigMaps and Secrets outside its release's namespace; Events can then tell of them")
	flags.BoolVar(&c.repositorySecrets, "repository-secrets", false,
		"keep a repository Secret, with credentials, for each source that needs one")
}

func (c *config) defineProcess(flags *pflag.FlagSet) {
	flags.StringVar(&c.registryConfig, "registry-config", "",
		"docker config whose credentials and credential helpers serve every release that has no credentials")
	flags.IntVar(&c.concurrency, "concurrent", 4, "releases to reconcile at once")
	flags.StringVar(&c.selectorText, "watch-label-selector", "",
		"handle only HelmReleases with these labels, such as sharding.fluxcd.io/key=shard1")
	flags.BoolVar(&c.leaderElect, "leader-elect", false, "let only one replica of each shard work")
	flags.StringVar(&c.leaderNamespace, "leader-election-namespace", "", "namespace of the Lease (default: the Pod's)")
	flags.StringVar(&c.metricsAddress, "metrics-bind-address", "0", "address for metrics; 0 is off")
	flags.BoolVar(&c.metricsSecure, "metrics-secure", true,
		"serve metrics over HTTPS, with authentication and authorization")
	flags.StringVar(&c.certDir, "cert-dir", "", "directory with tls.crt and tls.key for metrics (default: self-signed)")
	flags.BoolVar(&c.enableHTTP2, "enable-http2", false, "allow HTTP/2 for metrics")
	flags.StringVar(&c.probeAddress, "health-probe-bind-address", ":8081", "address for /healthz and /readyz")
}

// complete derives the options that follow from the flags, and checks them.
func (c *config) complete() error {
	b := &c.bridge
	if b.DestinationName != "" && b.DestinationServer == defaultServer {
		b.DestinationServer = ""
	}
	// Pinning is what keeps the rules with the version that is deployed.
	b.PinVersions, b.WriteCredentials = true, c.repositorySecrets
	var err error
	if c.selector, err = labels.Parse(c.selectorText); err != nil {
		return fmt.Errorf("--watch-label-selector: %w", err)
	}
	if b.ExtraRules, err = cli.ReadRules[argov1.ResourceIgnoreDifferences](c.rulesFile); err != nil {
		return err
	}
	return c.validate()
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
	case c.crossNamespaceLookups && c.bridge.NoCrossNamespaceRefs:
		return errors.New("--allow-cross-namespace-lookups contradicts --no-cross-namespace-refs")
	case c.concurrency < 1:
		return errors.New("--concurrent is at least 1")
	}
	return c.bridge.Validate()
}
