package convert

import (
	"cmp"
	"context"
	"fmt"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// askCluster takes from the cluster, if there is one to ask, what the flags do not say. It returns the cluster's ID.
func (c *config) askCluster(ctx context.Context) (string, error) {
	if !c.fromCluster {
		return "", nil
	}
	var err error
	if c.cluster, err = c.kube.Connect(c.kube.Context); err != nil {
		return "", err
	}
	c.read.Cluster = c.cluster.Client()
	capabilities, err := c.cluster.Capabilities(ctx)
	if err != nil {
		return "", err
	}
	if !c.flags.Changed("kube-version") {
		c.convert.KubeVersion = capabilities.KubeVersion
	}
	c.convert.APIVersions = append(c.convert.APIVersions, capabilities.APIVersions...)
	if err := c.readArgoCD(ctx); err != nil {
		return "", err
	}
	return c.cluster.ID(ctx)
}

// readArgoCD takes its version, and adds the Applications that exist to the input, so that they keep their names and no other takes one.
func (c *config) readArgoCD(ctx context.Context) error {
	argo, err := c.kube.ConnectIfGiven(c.kube.ArgoContext)
	if err != nil {
		return err
	}
	argo = cmp.Or(argo, c.cluster)
	if c.convert.ArgoVersion == "" {
		if c.convert.ArgoVersion, err = argo.ArgoVersion(ctx, c.convert.ArgoNamespace); err != nil {
			return err
		}
	}
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(argov1.SchemeGroupVersion.WithKind("ApplicationList"))
	err = argo.Client().List(ctx, &list, client.InNamespace(c.convert.ArgoNamespace))
	if err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing the Applications: %w", err)
	}
	for i := range list.Items {
		c.read.Objects = append(c.read.Objects, &list.Items[i])
	}
	return nil
}
