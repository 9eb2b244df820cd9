package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// Capabilities are what Argo CD tells a chart about a cluster. They go into bridge.Options.
type Capabilities struct {
	KubeVersion string
	// APIVersions has each "group/version", and each "group/version/Kind", in order.
	APIVersions []string
	// Unavailable has each "group/version" whose extension server did not answer, and which is so missing above.
	Unavailable []string
}

// Capabilities asks the cluster for its version and its APIs.
func (c *Cluster) Capabilities(ctx context.Context) (Capabilities, error) {
	type answer struct {
		Capabilities
		err error
	}
	// The discovery client takes no context. It has a timeout of its own, which ends the goroutine.
	answered := make(chan answer, 1)
	go func() {
		capabilities, err := discover(c.discovery)
		answered <- answer{capabilities, err}
	}()
	select {
	case a := <-answered:
		return a.Capabilities, a.err
	case <-ctx.Done():
		return Capabilities{}, ctx.Err()
	}
}

func discover(cluster discovery.DiscoveryInterface) (Capabilities, error) {
	version, err := cluster.ServerVersion()
	if err != nil {
		return Capabilities{}, fmt.Errorf("asking for the cluster's version: %w", err)
	}
	_, lists, err := cluster.ServerGroupsAndResources()
	failed, isPartial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !isPartial {
		return Capabilities{}, fmt.Errorf("asking for the cluster's APIs: %w", err)
	}

	found := Capabilities{KubeVersion: version.GitVersion}
	for group := range failed {
		found.Unavailable = append(found.Unavailable, group.String())
	}
	for _, list := range lists {
		found.APIVersions = append(found.APIVersions, list.GroupVersion)
		for _, resource := range list.APIResources {
			// A name with a slash is a subresource, such as pods/exec.
			if !strings.Contains(resource.Name, "/") {
				found.APIVersions = append(found.APIVersions, list.GroupVersion+"/"+resource.Kind)
			}
		}
	}
	slices.Sort(found.Unavailable)
	slices.Sort(found.APIVersions)
	found.APIVersions = slices.Compact(found.APIVersions)
	return found, nil
}

// ArgoVersion returns the version of the Argo CD in a namespace, by the image of its workloads. It is
// empty if they show none that is supported, or may not be listed.
func (c *Cluster) ArgoVersion(ctx context.Context, namespace string) (string, error) {
	for _, kind := range []string{"StatefulSet", "Deployment"} {
		workloads, err := c.list(ctx, schema.GroupKind{Group: "apps", Kind: kind},
			client.InNamespace(namespace), client.MatchingLabels{argocd.PartOfLabel: "argocd"})
		if apierrors.IsForbidden(err) {
			continue
		}
		if version := argocd.FromObjects(workloads).Version; version != "" || err != nil {
			return version, err
		}
	}
	return "", nil
}
