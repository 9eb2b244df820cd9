package appset

import (
	"maps"
	"slices"

	setutils "github.com/argoproj/argo-cd/v3/applicationset/utils"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

// cluster is what a generator sees of a cluster's Secret.
type cluster struct {
	Name, Server, Project string
	Labels, Annotations   map[string]string
}

func clusterOf(secret *corev1.Secret) cluster {
	value := func(key string) string { return repository.Value(secret, key) }
	// This annotation has a copy of the Secret's data.
	annotations := maps.Clone(secret.Annotations)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	return cluster{value("name"), value("server"), value("project"), secret.Labels, annotations}
}

func (e *expander) clusters(g *argov1.ClusterGenerator) ([]parameters, error) {
	if len(e.Clusters) == 0 {
		return nil, lacks("no cluster is known; add the Secrets of the clusters to the input, or list them in .argobridge.yaml")
	}
	e.usesClusters = true
	selector, err := metav1.LabelSelectorAsSelector(&g.Selector)
	if err != nil {
		return nil, err
	}
	var sets []parameters
	for _, c := range e.Clusters {
		if selector.Matches(labels.Set(c.Labels)) {
			sets = append(sets, e.withMetadata(c))
		}
	}
	// Without a Secret, Argo CD's own cluster has no labels, and no selector takes it.
	if selector.Empty() && !slices.ContainsFunc(e.Clusters, func(c cluster) bool { return c.Server == argocd.InClusterServer }) {
		sets = append(sets, cluster{Name: argov1.KubernetesInClusterName, Server: argocd.InClusterServer}.parameters())
	}
	if err = e.addValues(sets, g.Values); g.FlatList {
		return []parameters{{"clusters": sets}}, err
	}
	return sets, err
}

func (c cluster) parameters() parameters {
	return parameters{"name": c.Name, "nameNormalized": setutils.SanitizeName(c.Name), "server": c.Server, "project": c.Project}
}

func (e *expander) withMetadata(c cluster) parameters {
	set := c.parameters()
	into, prefix := set, "metadata."
	if e.spec.GoTemplate {
		into, prefix = parameters{}, ""
		set["metadata"] = into
	}
	e.addStrings(into, prefix+"labels", c.Labels)
	e.addStrings(into, prefix+"annotations", c.Annotations)
	return set
}
