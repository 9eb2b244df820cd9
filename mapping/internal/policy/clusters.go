package policy

import (
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/mapping/finding"
)

// AssignClusters decides to which cluster each subject goes.
func AssignClusters(subjects []*Subject, settings *Settings) {
	// Tools that make clusters give every kubeconfig the same name, each in a namespace of its own.
	namespacesOf := map[string][]string{}
	for _, subject := range subjects {
		config := subject.KubeConfig
		named := settings.Clusters[config.String()] != ""
		if !named && !slices.Contains(namespacesOf[config.Name], config.Namespace) {
			namespacesOf[config.Name] = append(namespacesOf[config.Name], config.Namespace)
		}
	}
	for _, subject := range subjects {
		subject.assignCluster(settings, namespacesOf[subject.KubeConfig.Name])
	}
}

// assignCluster takes the namespaces in which a kubeconfig has the same name as the subject's.
func (s *Subject) assignCluster(settings *Settings, namespaces []string) {
	config, at := s.KubeConfig, s.Place.At(s.KubeConfigField)
	switch {
	case config.Name == "":
		s.Cluster = argov1.ApplicationDestination{Server: settings.DestinationServer, Name: settings.DestinationName}
	case settings.Clusters[config.String()] != "":
		s.Cluster.Name = settings.Clusters[config.String()]
	case settings.Clusters[config.Name] == "":
		// Any guess is better than the local cluster, where a sync would succeed.
		s.Cluster.Name = config.Name
		s.Findings.Hold(finding.Approximate, at.See(finding.SetClusterNames),
			"Flux deploys this to another cluster, so the destination is a cluster named %q. "+
				"Register the cluster with Argo CD, and give its name there for the kubeconfig %s.", config.Name, config)
	case len(namespaces) > 1:
		s.Findings.Block(finding.AmbiguousCluster, at,
			"A kubeconfig named %s is in the namespaces %s, and each may lead to another cluster. "+
				"Name the cluster for each of them as NAMESPACE/SECRET, here %s.",
			config.Name, strings.Join(slices.Sorted(slices.Values(namespaces)), ", "), config)
	default:
		s.Cluster.Name = settings.Clusters[config.Name]
	}
}
