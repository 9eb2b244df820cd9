package kustomization

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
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
	// defaults has, for each of Flux's controllers, the account that it takes where an object names none.
	defaults map[string]string
	// admins has the accounts that may do anything, and so confine nothing, as "namespace:name".
	admins map[string]bool
}

// Projects returns the AppProjects by their names.
func (t *Tenants) Projects() []*argov1.AppProject {
	return slices.SortedFunc(maps.Values(t.projects), func(a, b *argov1.AppProject) int { return cmp.Compare(a.Name, b.Name) })
}

func (c *conversion) confineTenants(projections []*Projection) *Tenants {
	t := &Tenants{
		conversion: c, projects: map[string]*argov1.AppProject{}, defaults: map[string]string{},
		admins: map[string]bool{"flux-system:kustomize-controller": true, "flux-system:helm-controller": true},
	}
	t.readInstallation()
	var secrets []*corev1.Secret
	for _, p := range projections {
		secrets = append(secrets, p.Repository)
		if p.Application == nil || p.Blocked() {
			continue
		}
		p.Findings = append(p.Findings, t.confine(p.Object, "kustomize-controller", p.Application)...)
	}
	for i, helmRelease := range c.Source.Input().HelmReleases {
		release := c.Releases[i]
		secrets = append(secrets, release.Repository)
		if release.Application == nil {
			continue
		}
		release.Add(t.confine(helmRelease, "helm-controller", release.Application)...)
	}
	t.shareRepositories(secrets)
	return t
}

func (t *Tenants) readInstallation() {
	if jsontree.Get[bool](t.instance, "cluster", "multitenant") {
		account := cmp.Or(jsontree.Get[string](t.instance, "cluster", "tenantDefaultServiceAccount"), "default")
		t.defaults["kustomize-controller"], t.defaults["helm-controller"] = account, account
	}
	for object := range t.appliedObjects {
		switch object.GetKind() {
		case "Deployment":
			jsontree.Walk(object.Object["spec"], "", func(_ string, value any) {
				if account, found := strings.CutPrefix(jsontree.Get[string](value), "--default-service-account="); found {
					t.defaults[object.GetName()] = account
				}
			})
		case "ClusterRoleBinding":
			if jsontree.Get[string](object.Object, "roleRef", "name") != "cluster-admin" {
				continue
			}
			for _, subject := range jsontree.Get[[]any](object.Object, "subjects") {
				t.admins[jsontree.Get[string](subject, "namespace")+":"+jsontree.Get[string](subject, "name")] = true
			}
		}
	}
}

// confine puts a tenant's Application into the tenant's project, and returns the finding that says so.
func (t *Tenants) confine(object *unstructured.Unstructured, controller string, application *argov1.Application) report.List {
	name := cmp.Or(jsontree.Get[string](object.Object, "spec", "serviceAccountName"), t.defaults[controller])
	account := object.GetNamespace() + ":" + name
	if name == "" || t.admins[account] {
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
