package live

import (
	"context"
	"errors"
	"fmt"
	"sync"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// fieldManager must not start with "kubectl": kustomize-controller undoes the changes of such managers.
const fieldManager = "argobridge"

var (
	helmReleaseKind   = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	kustomizationKind = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	resourceSetKind   = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}
	fluxInstanceKind  = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "FluxInstance"}
)

const helmChartKind = "HelmChart"

func sourceKind(kind string) schema.GroupKind {
	return schema.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: kind}
}

// Cluster is a connection to one cluster. It is safe for concurrent use.
type Cluster struct {
	client    client.Client
	discovery discovery.DiscoveryInterface
	config    *rest.Config
	host      string

	mu sync.Mutex
	id string
}

// Connect prepares a connection. It makes no request yet.
func Connect(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	if config.QPS == 0 {
		// The API server's own fairness rules throttle better than the client's five requests a second.
		config.QPS = -1
	}
	if config.WarningHandler == nil && config.WarningHandlerWithContext == nil {
		config.WarningHandler = rest.NoWarnings{}
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), argov1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, err
	}
	served, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Cluster{client: client.WithFieldOwner(c, fieldManager), discovery: served, config: config, host: config.Host}, nil
}

// Client returns a client without a cache that knows Argo CD's types and Kubernetes' core types.
func (c *Cluster) Client() client.Client { return c.client }

// Config returns how the cluster is reached.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.config) }

// ID returns what tells this cluster from any other: the UID of its namespace kube-system.
func (c *Cluster) ID(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.id == "" {
		var namespace corev1.Namespace
		if err := c.client.Get(ctx, types.NamespacedName{Name: "kube-system"}, &namespace); err != nil {
			return "", fmt.Errorf("asking %s which cluster it is: %w", c.host, err)
		}
		c.id = string(namespace.UID)
	}
	return c.id, nil
}

// Read returns the cluster's HelmReleases, as [fluxrepo.Read] returns those of files. Sources, ConfigMaps
// and Secrets are fetched one by one, when a release refers to them. Give the Applications that exist in opts.Objects.
func (c *Cluster) Read(ctx context.Context, opts fluxrepo.Options) (*fluxrepo.Set, error) {
	helmReleases, err := c.list(ctx, helmReleaseKind)
	if err != nil {
		return nil, err
	}
	opts.Cluster, opts.Objects = c.client, append(helmReleases, opts.Objects...)
	return fluxrepo.Read(ctx, nil, opts)
}

// find returns an object in the version that the cluster prefers, or nil if there is none.
func (c *Cluster) find(ctx context.Context, kind schema.GroupKind, key types.NamespacedName) (*unstructured.Unstructured, error) {
	served, err := c.preferredVersion(kind)
	if served == nil {
		return nil, err
	}
	return read.One(ctx, c.client, served.GroupVersionKind, key)
}

// list returns the objects of a kind in all namespaces. There are none of a kind that is not served.
func (c *Cluster) list(ctx context.Context, kind schema.GroupKind, opts ...client.ListOption) ([]*unstructured.Unstructured, error) {
	served, err := c.preferredVersion(kind)
	if served == nil {
		return nil, err
	}
	return read.All(ctx, c.client, served.GroupVersionKind, opts...)
}

// preferredVersion returns nil for a kind that is not served.
func (c *Cluster) preferredVersion(kind schema.GroupKind) (*meta.RESTMapping, error) {
	served, err := c.client.RESTMapper().RESTMapping(kind)
	if err != nil && !read.IsAbsent(err) {
		return nil, fmt.Errorf("looking up the kind %s: %w", kind.Kind, err)
	}
	return served, nil
}
