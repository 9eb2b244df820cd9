package controller

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/argobridge/argobridge/examples/internal/cli/kube"
	"github.com/argobridge/argobridge/examples/internal/cli/logins"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/mapping/live"
)

// sourceMaxAge lets releases that are due together share one look at their source.
const sourceMaxAge = 5 * time.Second

func newManager(ctx context.Context, c *config) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), argov1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	local, err := restConfig(c.kubeconfig)
	if err != nil {
		return nil, err
	}
	manager, err := ctrl.NewManager(local, c.managerOptions(scheme))
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("--health-probe-bind-address: %w; give another address, or 0 for none", err)
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster, which needs Flux's CRDs: %w", err)
	}
	if c.bridge.ArgoNamespace == "" {
		if c.bridge.ArgoNamespace, err = c.findArgoNamespace(ctx, manager.GetAPIReader()); err != nil {
			return nil, err
		}
	}
	argo, err := c.argoCluster(local, scheme)
	if err != nil {
		return nil, fmt.Errorf("connecting to Argo CD's cluster: %w", err)
	}
	served, err := live.Connect(local)
	if err != nil {
		return nil, err
	}
	direct, err := live.Connect(argo.GetConfig())
	if err != nil {
		return nil, err
	}
	if c.bridge.ArgoVersion == "" {
		if c.bridge.ArgoVersion, err = direct.ArgoVersion(ctx, c.bridge.ArgoNamespace); err != nil {
			return nil, fmt.Errorf("reading the version of Argo CD: %w", err)
		}
	}
	if c.bridge.Fetcher, err = c.newFetcher(); err != nil {
		return nil, err
	}
	c.bridge.HelmRepositories = manager.GetClient()
	r := &reconciler{
		config:       c,
		flux:         manager.GetClient(),
		liveFlux:     served.Client(),
		events:       manager.GetEventRecorderFor("argobridge"), //nolint:staticcheck // The Role that users have installed allows only core Events.
		applications: applications{config: c, cached: argo.GetClient(), direct: direct.Client()},
		capabilities: &capabilityCache{ask: served.Capabilities},
	}
	return manager, errors.Join(
		manager.Add(argo), r.watch(ctx, manager, argo),
		manager.AddHealthzCheck("ping", healthz.Ping), manager.AddReadyzCheck("ping", healthz.Ping),
	)
}

func (c *config) newFetcher() (*fetch.Fetcher, error) {
	opts := fetch.Options{MaxAge: sourceMaxAge, CacheBytes: 128 << 20}
	var err error
	// Every tenant gets these credentials, so the user's own docker config is no default here.
	if c.registryConfig != "" {
		opts.RegistryLogins, err = logins.FromDockerConfig(c.registryConfig)
	}
	return fetch.New(opts), err
}

func restConfig(path string) (*rest.Config, error) {
	config, err := kube.Config(path, "")
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // the API server's own fairness rules throttle better
	return config, nil
}

func (c *config) managerOptions(scheme *runtime.Scheme) ctrl.Options {
	serving := metrics.Options{BindAddress: c.metricsAddress, SecureServing: c.metricsSecure, CertDir: c.certDir}
	if c.metricsSecure {
		serving.FilterProvider = filters.WithAuthenticationAndAuthorization
	}
	if !c.enableHTTP2 {
		serving.TLSOpts = append(serving.TLSOpts, func(t *tls.Config) { t.NextProtos = []string{"http/1.1"} })
	}
	shard := sha256.Sum256([]byte(c.selector.String()))
	return ctrl.Options{
		Scheme: scheme, Metrics: serving, HealthProbeBindAddress: c.probeAddress,
		LeaderElection: c.leaderElect, LeaderElectionNamespace: c.leaderNamespace, LeaderElectionReleaseOnCancel: true,
		LeaderElectionID: fmt.Sprintf("argobridge-%x", shard[:4]),
		Cache: cache.Options{
			DefaultTransform: trim,
			ByObject:         map[client.Object]cache.ByObject{newObject(helmReleaseKind): {Label: c.selector}},
		},
		// Secrets and ConfigMaps are watched by name only, and read when they are needed.
		Client: client.Options{Cache: &client.CacheOptions{
			Unstructured: true, DisableFor: []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}},
		}},
	}
}

// trim drops from cached objects what is large and never read.
func trim(item any) (any, error) {
	switch object := item.(type) {
	case *metav1.PartialObjectMetadata:
		object.Annotations, object.ManagedFields = nil, nil // kubectl's annotation holds a Secret's data
	case *argov1.Application:
		object.ManagedFields, object.Status.Resources, object.Status.History = nil, nil, nil
	case client.Object:
		object.SetManagedFields(nil)
	}
	return item, nil
}

func (c *config) argoCluster(config *rest.Config, scheme *runtime.Scheme) (cluster.Cluster, error) {
	if c.mode == modeManaged {
		var err error
		if config, err = restConfig(c.argoKubeconfig); err != nil {
			return nil, err
		}
	}
	return cluster.New(config, func(o *cluster.Options) {
		o.Scheme = scheme
		o.Cache = cache.Options{
			DefaultTransform: trim, DefaultNamespaces: map[string]cache.Config{c.bridge.ArgoNamespace: {}},
		}
	})
}

func (c *config) findArgoNamespace(ctx context.Context, reader client.Reader) (string, error) {
	type clue struct {
		kind   string
		option client.ListOption
	}
	named := func(name string) clue { return clue{"ConfigMap", client.MatchingFields{"metadata.name": name}} }
	clues := []clue{{"Service", client.MatchingLabels{"app.kubernetes.io/name": "argocd-server"}}}
	switch c.mode {
	case modeManaged:
		return c.clusterName, nil // the principal routes an Application by its namespace
	case modeAutonomous:
		clues = []clue{named("argocd-agent-params"), named("argocd-cm")}
	}
	var namespaces []string
	for i := 0; i < len(clues) && len(namespaces) == 0; i++ {
		var found metav1.PartialObjectMetadataList
		found.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(clues[i].kind + "List"))
		if err := reader.List(ctx, &found, clues[i].option); err != nil {
			return "", fmt.Errorf("looking for Argo CD: %w", err)
		}
		for _, item := range found.Items {
			namespaces = append(namespaces, item.Namespace)
		}
	}
	namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	if len(namespaces) != 1 {
		return "", fmt.Errorf("there is not exactly one namespace with Argo CD, but %q; give --argo-namespace",
			namespaces)
	}
	return namespaces[0], nil
}
