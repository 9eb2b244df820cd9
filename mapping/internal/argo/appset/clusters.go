package appset

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

func (e *expander) clusters(spec map[string]any) ([]parameters, error) {
	if len(e.Clusters) == 0 {
		return nil, notExpanded("no Secret of a cluster is among the inputs")
	}
	e.usesClusters = true
	selector := jsontree.Get[map[string]any](spec, "selector")
	var sets []parameters
	// Without a Secret, Argo CD's own cluster has no labels, and no selector takes it.
	selectsAll := len(jsontree.Get[map[string]any](selector, "matchLabels"))+len(jsontree.Get[[]any](selector, "matchExpressions")) == 0
	isOwn := func(secret *corev1.Secret) bool { return repository.Value(secret, "server") == argocd.InClusterServer }
	if selectsAll && !slices.ContainsFunc(e.Clusters, isOwn) {
		sets = append(sets, clusterParameters("in-cluster", argocd.InClusterServer, ""))
	}
	for _, secret := range e.Clusters {
		if Selects(selector, secret.Labels) {
			sets = append(sets, e.parametersOf(secret))
		}
	}
	var all []any
	for _, set := range sets {
		if err := e.addValues(set, spec); err != nil {
			return nil, err
		}
		all = append(all, set)
	}
	if jsontree.Get[bool](spec, "flatList") {
		return []parameters{{"clusters": all}}, nil
	}
	return sets, nil
}

func clusterParameters(name, server, project string) parameters {
	return parameters{"name": name, "nameNormalized": normalize(name), "server": server, "project": project}
}

func (e *expander) parametersOf(secret *corev1.Secret) parameters {
	value := func(key string) string { return repository.Value(secret, key) }
	set := clusterParameters(value("name"), value("server"), value("project"))
	// This annotation has a copy of the Secret's data.
	annotations := maps.Clone(secret.Annotations)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	if !e.isGo() {
		e.addTexts(set, "metadata.labels", secret.Labels)
		e.addTexts(set, "metadata.annotations", annotations)
		return set
	}
	metadata := parameters{}
	e.addTexts(metadata, "labels", secret.Labels)
	e.addTexts(metadata, "annotations", annotations)
	set["metadata"] = metadata
	return set
}
