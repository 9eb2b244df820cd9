// Package kube gives commands kubectl's flags for choosing a cluster.
package kube

import (
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argobridge/argobridge/mapping/live"
)

// Flags say which kubeconfig to read, and which of its contexts lead to Flux and to Argo CD.
type Flags struct {
	Kubeconfig, Context, ArgoContext string
}

// Define adds the flags.
func (f *Flags) Define(flags *pflag.FlagSet) {
	flags.StringVar(&f.Kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: where kubectl looks)")
	flags.StringVar(&f.Context, "context", "", "context of the cluster in which Flux runs (default: the current one)")
	flags.StringVar(&f.ArgoContext, "argo-context", "",
		"context of the cluster in which Argo CD runs, if that is another")
}

// Config reads a context of a kubeconfig. Either may be empty, for kubectl's default.
func Config(kubeconfig, context string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: context}
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
}

// Connect returns the cluster of a context.
func (f *Flags) Connect(context string) (*live.Cluster, error) {
	config, err := Config(f.Kubeconfig, context)
	if err != nil {
		return nil, err
	}
	config.Timeout = time.Minute
	return live.Connect(config)
}

// ConnectIfGiven returns nil for an empty context.
func (f *Flags) ConnectIfGiven(context string) (*live.Cluster, error) {
	if context == "" {
		return nil, nil
	}
	return f.Connect(context)
}
