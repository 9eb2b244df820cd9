package kustomization

import (
	"cmp"
	"maps"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/naming"
)

// Tenants has an AppProject for each service account by which Flux confines what it applies.
type Tenants struct {
	*conversion
	projects map[string]*argov1.AppProject
	accounts Accounts
}

// Projects returns the AppProjects by their names.
func (t *Tenants) Projects() []*argov1.AppProject {
	return slices.SortedFunc(maps.Values(t.projects), func(a, b *argov1.AppProject) int { return cmp.Compare(a.Name, b.Name) })
}

func (c *conversion) confineTenants(projections []*Projection) *Tenants {
	t := &Tenants{conversion: c, projects: map[string]*argov1.AppProject{}}
	// The plugin cannot go by the files: a tenant may have written them, and Flux's own will be removed.
	if c.Plugin != nil {
		t.accounts = c.Plugin.Accounts
	} else {
		t.accounts = AccountsIn(c.builds)
	}
	var secrets []*corev1.Secret
	for _, p := range projections {
		secrets = append(secrets, p.Repository)
		if p.Application == nil || p.Blocked() && c.Plugin == nil {
			continue
		}
		p.Findings = append(p.Findings, t.confine(p.Object, p.Application)...)
	}
	for i, helmRelease := range c.Source.Input().HelmReleases {
		release := c.Releases[i]
		secrets = append(secrets, release.Repository)
		if release.Application == nil {
			continue
		}
		release.Add(t.confine(helmRelease, release.Application)...)
	}
	t.shareRepositories(secrets)
	return t
}

// confine puts a tenant's Application into the tenant's project, and returns the finding that says so.
func (t *Tenants) confine(object *unstructured.Unstructured, application *argov1.Application) report.List {
	name := t.accounts.TenantOf(object)
	account := object.GetNamespace() + ":" + name
	if name == "" {
		return nil
	}
	project := t.projectOf(object.GetNamespace(), name)
	application.Spec.Project = project.Name
	allow(&project.Spec, application.Spec)

	var findings report.List
	at := t.store.Wrap(object).At("/spec/serviceAccountName")
	const message = "Flux applies this as the service account %s, and AppProject %s has Argo CD do the same."
	if t.Impersonation {
		findings.Inform(finding.Tenant, at, message, account, project.Name)
		return findings
	}
	findings.Hold(finding.Tenant, at.See(finding.SetImpersonation),
		message+" That takes application.sync.impersonation.enabled in argocd-cm; without it a "+
			"sync has Argo CD's own rights. Give every other project its destinationServiceAccounts first, or their syncs fail.",
		account, project.Name)
	return findings
}

// projectOf leaves it to the account's own roles which kinds and namespaces may be written, as Flux does.
func (t *Tenants) projectOf(namespace, account string) *argov1.AppProject {
	name := naming.UniqueApplication(namespace, account)
	if cluster := t.settings.ClusterName; cluster != "" {
		name = naming.ManagedApplication(name, cluster)
	}
	if t.projects[name] == nil {
		apiVersion, kind := argov1.AppProjectSchemaGroupVersionKind.ToAPIVersionAndKind()
		t.projects[name] = &argov1.AppProject{
			APIVersion: apiVersion, Kind: kind,
			Namespace: t.settings.ArgoNamespace, Name: name,
			Spec: argov1.AppProjectSpec{
				Description:              "Syncs as the service account " + namespace + "/" + account + ".",
				ClusterResourceWhitelist: []argov1.ClusterResourceRestrictionItem{{Group: "*", Kind: "*"}},
				DestinationServiceAccounts: []argov1.ApplicationDestinationServiceAccount{
					{Server: "*", Namespace: "*", DefaultServiceAccount: namespace + ":" + account},
				},
			},
		}
	}
	return t.projects[name]
}

func allow(project *argov1.AppProjectSpec, application argov1.ApplicationSpec) {
	for _, source := range application.GetSources() {
		project.SourceRepos = append(project.SourceRepos, source.RepoURL)
	}
	project.SourceRepos = slices.Compact(slices.Sorted(slices.Values(project.SourceRepos)))
	cluster := argov1.ApplicationDestination{Server: application.Destination.Server, Name: application.Destination.Name, Namespace: "*"}
	if !slices.ContainsFunc(project.Destinations, func(d argov1.ApplicationDestination) bool { return argocd.SameCluster(d, cluster) }) {
		project.Destinations = append(project.Destinations, cluster)
	}
}

// shareRepositories takes the project off each repository Secret that a tenant needs. There is one Secret
// for a URL, and with a project it would serve no other. The projects' sourceRepos say who may use it.
func (t *Tenants) shareRepositories(secrets []*corev1.Secret) {
	needed := map[string]bool{}
	for _, project := range t.projects {
		for _, url := range project.Spec.SourceRepos {
			needed[repository.Normalize(url)] = true
		}
	}
	for _, secret := range secrets {
		if secret != nil && needed[repository.URL(secret)] {
			delete(secret.StringData, "project")
		}
	}
}
