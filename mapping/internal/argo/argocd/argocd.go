// Package argocd answers questions about one installation of Argo CD from its objects:
// which cluster a destination is, what an AppProject allows, and which credentials a repository gets.
// It follows Argo CD's own code, and uses that where it can be imported.
package argocd

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

// Installation is the objects in Argo CD's namespace. Any of them may be missing.
type Installation struct {
	Namespace string
	// Version is the one that its workloads run, or "".
	Version string
	// Config, TLSCerts and KnownHosts are the data of argocd-cm, argocd-tls-certs-cm and argocd-ssh-known-hosts-cm.
	Config, TLSCerts, KnownHosts map[string]string
	// Parameters are the data of argocd-cmd-params-cm.
	Parameters map[string]string
	Projects   []argov1.AppProject
	// Secrets are those with the label argocd.argoproj.io/secret-type.
	Secrets []corev1.Secret
}

func (in *Installation) secrets(secretType string) []*corev1.Secret {
	var found []*corev1.Secret
	for i := range in.Secrets {
		if in.Secrets[i].Labels[repository.TypeLabel] == secretType {
			found = append(found, &in.Secrets[i])
		}
	}
	return found
}

// ClusterSecrets returns the Secrets that register clusters.
func (in *Installation) ClusterSecrets() []*corev1.Secret { return in.secrets("cluster") }

// RepositorySecrets returns the Secrets that describe single repositories.
func (in *Installation) RepositorySecrets() []*corev1.Secret { return in.secrets("repository") }

func (in *Installation) clusters() []*argov1.Cluster {
	var clusters []*argov1.Cluster
	for _, secret := range in.ClusterSecrets() {
		clusters = append(clusters, &argov1.Cluster{
			Name:       repository.Value(secret, "name"),
			Server:     strings.TrimRight(repository.Value(secret, "server"), "/"),
			Project:    repository.Value(secret, "project"),
			Namespaces: strings.Fields(strings.ReplaceAll(repository.Value(secret, "namespaces"), ",", " ")),
		})
	}
	// A Secret for Argo CD's own cluster is optional, and comes first if there is one.
	return append(clusters, &argov1.Cluster{Name: "in-cluster", Server: InClusterServer})
}

// Cluster returns the cluster that a destination names, or nil if none is registered under that name or address.
func (in *Installation) Cluster(destination argov1.ApplicationDestination) *argov1.Cluster {
	for _, cluster := range in.clusters() {
		byServer := destination.Server != "" && cluster.Server == strings.TrimRight(destination.Server, "/")
		if byServer || destination.Name != "" && cluster.Name == destination.Name {
			return cluster
		}
	}
	return nil
}

// Project returns an AppProject with all that it allows, or nil if there is none of that name.
// That includes what it inherits from global projects, and the repositories and clusters that name it.
func (in *Installation) Project(name string) *argov1.AppProject {
	project := in.declaredProject(name).DeepCopy()
	if project == nil {
		return nil
	}
	spec := &project.Spec
	for _, global := range in.globalProjects(project) {
		spec.SourceRepos = append(spec.SourceRepos, global.SourceRepos...)
		spec.Destinations = append(spec.Destinations, global.Destinations...)
		spec.ClusterResourceWhitelist = append(spec.ClusterResourceWhitelist, global.ClusterResourceWhitelist...)
		spec.ClusterResourceBlacklist = append(spec.ClusterResourceBlacklist, global.ClusterResourceBlacklist...)
		spec.NamespaceResourceWhitelist = append(spec.NamespaceResourceWhitelist, global.NamespaceResourceWhitelist...)
		spec.NamespaceResourceBlacklist = append(spec.NamespaceResourceBlacklist, global.NamespaceResourceBlacklist...)
	}
	for _, secret := range in.secrets("repository") {
		if repository.Value(secret, "project") == name {
			spec.SourceRepos = append(spec.SourceRepos, repository.Value(secret, "url"))
		}
	}
	for _, cluster := range in.clustersOf(name) {
		namespaces := cluster.Namespaces
		if len(namespaces) == 0 {
			namespaces = []string{"*"}
		}
		for _, namespace := range namespaces {
			spec.Destinations = append(spec.Destinations, argov1.ApplicationDestination{Server: cluster.Server, Namespace: namespace})
		}
	}
	return project
}

// Forbids reports whether an AppProject is known, and does not allow a repository. It may spell a registry without its scheme.
func (in *Installation) Forbids(project, repoURL string) bool {
	known := in.Project(project)
	allows := func(url string) bool { return known.IsSourcePermitted(argov1.ApplicationSource{RepoURL: url}) }
	return known != nil && !allows(repoURL) && !allows(strings.TrimPrefix(repoURL, "oci://"))
}

func (in *Installation) declaredProject(name string) *argov1.AppProject {
	for i := range in.Projects {
		if in.Projects[i].Name == name {
			return &in.Projects[i]
		}
	}
	return nil
}

func (in *Installation) globalProjects(project *argov1.AppProject) []argov1.AppProjectSpec {
	var settings []struct {
		ProjectName   string               `json:"projectName"`
		LabelSelector metav1.LabelSelector `json:"labelSelector"`
	}
	// Argo CD too goes on without global projects if the setting is malformed.
	if data, err := yaml.YAMLToJSON([]byte(in.Config["globalProjects"])); err != nil ||
		json.Unmarshal(data, &settings) != nil {
		return nil
	}
	var specs []argov1.AppProjectSpec
	for _, setting := range settings {
		selector, err := metav1.LabelSelectorAsSelector(&setting.LabelSelector)
		global := in.declaredProject(setting.ProjectName)
		if err == nil && global != nil && global.Name != project.Name && selector.Matches(labels.Set(project.Labels)) {
			specs = append(specs, global.Spec)
		}
	}
	return specs
}

func (in *Installation) clustersOf(project string) []*argov1.Cluster {
	var own []*argov1.Cluster
	for _, cluster := range in.clusters() {
		if cluster.Project == project {
			own = append(own, cluster)
		}
	}
	return own
}

// AllowsDestination reports whether a project, as [Installation.Project] gives it, allows a namespace of a cluster.
func (in *Installation) AllowsDestination(project *argov1.AppProject, cluster *argov1.Cluster, namespace string) bool {
	own := func(name string) ([]*argov1.Cluster, error) { return in.clustersOf(name), nil }
	allowed, err := project.IsDestinationPermitted(cluster, namespace, own)
	return allowed && err == nil
}

// MayAllowDestination is [Installation.AllowsDestination] for an installation that may have more clusters than are known.
// A project can name an unknown cluster by its address where the destination has its name, or the other way round.
func (in *Installation) MayAllowDestination(project *argov1.AppProject, destination argov1.ApplicationDestination) bool {
	if cluster := in.Cluster(destination); cluster != nil {
		return in.AllowsDestination(project, cluster, destination.Namespace)
	}
	relaxed := project.DeepCopy()
	relaxed.Spec.PermitOnlyProjectScopedClusters = false
	for i, allowed := range relaxed.Spec.Destinations {
		if destination.Server == "" && allowed.Server != "" && allowed.Server != InClusterServer {
			relaxed.Spec.Destinations[i].Server, relaxed.Spec.Destinations[i].Name = "", "*"
		}
		if destination.Name == "" && allowed.Name != "" && allowed.Name != "in-cluster" {
			relaxed.Spec.Destinations[i].Server, relaxed.Spec.Destinations[i].Name = "*", ""
		}
	}
	cluster := &argov1.Cluster{Name: destination.Name, Server: destination.Server}
	return in.AllowsDestination(relaxed, cluster, destination.Namespace)
}

// Repository returns the Secret that describes a repository to the Applications of a project, or nil.
// One that names the project wins over one that names none, and one that names another does not count.
func (in *Installation) Repository(repoURL, project string) *corev1.Secret {
	var unscoped *corev1.Secret
	for _, secret := range in.secrets("repository") {
		if repository.URL(secret) != repository.Normalize(repoURL) {
			continue
		}
		switch repository.Value(secret, "project") {
		case project:
			return secret
		case "":
			unscoped = cmp.Or(unscoped, secret)
		}
	}
	return unscoped
}

// ByRepository splits the repository Secrets by their normalized URL, so that a question about one URL need not go through all.
// Each part also has the credential templates that fit its URL.
func (in *Installation) ByRepository() map[string]*Installation {
	parts := map[string]*Installation{}
	for _, secret := range in.RepositorySecrets() {
		url := repository.URL(secret)
		parts[url] = cmp.Or(parts[url], &Installation{})
		parts[url].Secrets = append(parts[url].Secrets, *secret)
	}
	for _, template := range in.secrets("repo-creds") {
		prefix := repository.URL(template)
		for url, part := range parts {
			if strings.HasPrefix(url, prefix) {
				part.Secrets = append(part.Secrets, *template)
			}
		}
	}
	return parts
}

// Login returns the Secret with the credentials that Argo CD uses for a repository, or nil. That is the
// repository's own, or else the credential template with the longest URL that starts the repository's.
func (in *Installation) Login(repoURL, project string) *corev1.Secret {
	if own := in.Repository(repoURL, project); own != nil && repository.HasCredentials(own) {
		return own
	}
	var best *corev1.Secret
	for _, template := range in.secrets("repo-creds") {
		fits := strings.HasPrefix(repository.Normalize(repoURL), repository.URL(template))
		if fits && (best == nil || len(repository.URL(template)) > len(repository.URL(best))) {
			best = template
		}
	}
	return best
}

// CA returns the certificates that Argo CD trusts for a repository's host, beyond the system's.
func (in *Installation) CA(repoURL string) string {
	if !strings.Contains(repoURL, "://") {
		repoURL = "oci://" + repoURL
	}
	parsed, err := url.Parse(repoURL)
	if err != nil {
		return ""
	}
	return in.TLSCerts[parsed.Hostname()]
}
