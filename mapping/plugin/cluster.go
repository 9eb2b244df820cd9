package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/access"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// cluster is only read by the plugin. A tenant to read as has the form NAMESPACE:NAME, or is "" for the plugin's own account.
type cluster struct {
	config *rest.Config
	http   *http.Client
	mapper meta.RESTMapper
}

func connect(config *rest.Config) (*cluster, error) {
	c := &cluster{config: rest.CopyConfig(config)}
	c.config.QPS, c.config.WarningHandler = -1, rest.NoWarnings{}
	c.config.Timeout = cmp.Or(c.config.Timeout, 20*time.Second)
	var err error
	if c.http, err = rest.HTTPClientFor(c.config); err != nil {
		return nil, err
	}
	c.mapper, err = apiutil.NewDynamicRESTMapper(c.config, c.http)
	return c, err
}

// as shares one connection between all accounts.
func (c *cluster) as(tenant string) client.Client {
	connection := *c.http
	if tenant != "" {
		user := transport.ImpersonationConfig{UserName: "system:serviceaccount:" + tenant}
		connection.Transport = transport.NewImpersonatingRoundTripper(user, cmp.Or(connection.Transport, http.DefaultTransport))
	}
	// This fails only for options that it lacks.
	reader, _ := client.New(c.config, client.Options{
		HTTPClient: &connection, Mapper: c.mapper, Scheme: runtime.NewScheme(), Log: logr.New(log.NullLogSink{}),
	})
	return reader
}

func (c *cluster) application(ctx context.Context, namespace, name string) (*argov1.Application, error) {
	object, err := read.One(ctx, c.as(""), argov1.ApplicationSchemaGroupVersionKind, types.NamespacedName{Namespace: namespace, Name: name})
	if object == nil {
		return nil, err
	}
	return asApplication(object)
}

func asApplication(object *unstructured.Unstructured) (application *argov1.Application, err error) {
	err = json.Unmarshal([]byte(jsontree.Canonical(object.Object)), &application)
	return application, err
}

// fluxObject returns a HelmRelease or a Kustomization for as long as the cluster has it, in whichever version it serves.
func (c *cluster) fluxObject(ctx context.Context, object finding.Object) (*unstructured.Unstructured, error) {
	kind := kustomizev1.GroupVersion.WithKind(object.Kind).GroupKind()
	if object.Kind == policy.HelmReleaseKind {
		kind.Group = helmv2.GroupVersion.Group
	}
	served, err := c.mapper.RESTMapping(kind)
	if read.IsAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return read.One(ctx, c.as(""), served.GroupVersionKind, types.NamespacedName{Namespace: object.Namespace, Name: object.Name})
}

// mayCreate asks the API server.
func (c *cluster) mayCreate(ctx context.Context, tenant string, kind schema.GroupVersionKind, namespace string) (bool, error) {
	resource, _ := meta.UnsafeGuessKindToResource(kind) // Flux's CRDs may have gone, and the guess is right for them.
	review := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"resourceAttributes": map[string]any{
		"verb": "create", "group": kind.Group, "resource": resource.Resource, "namespace": namespace,
	}}}}
	review.SetGroupVersionKind(schema.GroupVersionKind{Group: "authorization.k8s.io", Version: "v1", Kind: "SelfSubjectAccessReview"})
	err := c.as(tenant).Create(ctx, review)
	return jsontree.Get[bool](review.Object, "status", "allowed"), err
}

// version has the vendor's suffix, which Flux shows to a chart and Argo CD does not.
func (c *cluster) version() (string, error) {
	server, err := discovery.NewDiscoveryClientForConfigAndClient(c.config, c.http)
	if err != nil {
		return "", err
	}
	version, err := server.ServerVersion()
	if err != nil {
		return "", fmt.Errorf("asking for the cluster's version: %w", err)
	}
	return version.GitVersion, nil
}

// lookup answers a chart's `lookup`, and asks each query once.
func (c *cluster) lookup(tenant string) render.LookupFunc {
	answers := map[render.Query][]map[string]any{}
	return func(ctx context.Context, query render.Query) (_ []map[string]any, err error) {
		if _, isKnown := answers[query]; !isKnown {
			if answers[query], err = access.Lookup(ctx, c.as(tenant), query); err != nil {
				delete(answers, query)
			}
		}
		return answers[query], err
	}
}
