package policy

import (
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/mapping/finding"
)

// The address and the name that Argo CD has for the cluster in which it runs.
const (
	InClusterServer = argov1.KubernetesInternalAPIServerAddr
	inClusterName   = "in-cluster"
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
		s.Findings.Hold(finding.Approximate, at,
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

// IsInCluster reports whether a destination is the cluster in which Argo CD runs.
func IsInCluster(destination argov1.ApplicationDestination) bool {
	return strings.TrimRight(destination.Server, "/") == InClusterServer || destination.Name == inClusterName
}

// SameCluster reports whether two destinations are known to be one cluster. A name and an
// address count as different, since only Argo CD knows which go together.
func SameCluster(a, b argov1.ApplicationDestination) bool {
	if IsInCluster(a) && IsInCluster(b) {
		return true
	}
	return a.Name == b.Name && strings.TrimRight(a.Server, "/") == strings.TrimRight(b.Server, "/")
}
