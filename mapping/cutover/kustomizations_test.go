package cutover_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

type files = map[string]string

func manifestOf(apiVersion, kind, metadata, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {namespace: flux-system, %s}, %s}\n", apiVersion, kind, metadata, fields)
}

func fluxKustomization(name, fields string) string {
	if !strings.Contains(fields, "sourceRef") {
		fields = "sourceRef: {kind: GitRepository, name: flux-system}, " + fields
	}
	return manifestOf("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "name: "+name, "spec: {path: ./"+name+", "+fields+"}")
}

func fluxSource(kind, name, url string) string {
	return manifestOf("source.toolkit.fluxcd.io/v1", kind, "name: "+name, "spec: {url: '"+url+"'}")
}

func helmRelease(name, fields string) string {
	return manifestOf("helm.toolkit.fluxcd.io/v2", "HelmRelease", "name: "+name,
		"spec: {chart: {spec: {chart: c, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}, "+fields+"}")
}

func settings(data string) string {
	return manifestOf("v1", "ConfigMap", "name: settings", "data: {"+data+"}")
}

// listed returns the directory app with a kustomization file.
func listed(objects, more string) files {
	return files{"app/kustomization.yaml": "resources: [all.yaml]\n" + more, "app/all.yaml": objects}
}

const workload = `---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: flux-system}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: web, image: "web:1", envFrom: [{configMapRef: {name: made}}]}]}}}}
`

// convertFleet converts a repository whose entry has the given objects beside its sources.
func convertFleet(t testing.TB, entry string, tree files, read fluxrepo.Options, opts cutover.Options) cutover.Migration {
	t.Helper()
	all := files{"cluster/all.yaml": entry + fluxSource("GitRepository", "flux-system", "https://git.example.com/fleet") +
		fluxSource("HelmRepository", "charts", "https://charts.example.com")}
	maps.Copy(all, tree)
	t.Chdir(testkit.Folder(t, all))
	opts.Kustomizations, opts.NoRender, opts.Dir, opts.Checkout = true, true, "argocd", "."
	return testkit.Must(cutover.Convert(t.Context(), testkit.Must(fluxrepo.Walk(t.Context(), ".", "cluster", read)), opts))
}

// summary gives the layout, whether it syncs by itself, and the codes of all findings but the infos.
func summary(k *cutover.Kustomization) string {
	var codes []string
	for _, f := range k.Findings {
		if f.Severity != finding.Info || f.Code == finding.NothingToApply {
			codes = append(codes, f.Code)
		}
	}
	layout := "none"
	if a := k.Application; a != nil {
		switch source := a.Spec.Source; {
		case len(k.Files) > 0:
			layout = "overlay"
		case source.Directory != nil:
			layout = "directory" + source.Directory.Exclude
		case source.Kustomize != nil:
			layout = "options"
		default:
			layout = "directory"
		}
		if !a.Spec.SyncPolicy.IsAutomatedSyncEnabled() {
			layout += " held"
		}
	}
	return fmt.Sprint(layout, " ", slices.Compact(slices.Sorted(slices.Values(codes))))
}

func TestKustomizations(t *testing.T) {
	const (
		variable   = "postBuild: {substitute: {V: value}}"
		fromSecret = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"
		generated  = "namespace: flux-system\nconfigMapGenerator: [{name: made, literals: ['values.yaml=a: ${V}']}]\n"
		sealed     = "ENC[AES256_GCM,data:hunter2]"
	)
	secret := manifestOf("v1", "Secret", "name: vars", "stringData: {V: hunter2}")
	teamRepository := fluxrepo.Options{Sources: files{"team": "team"}}
	for name, test := range map[string]struct {
		spec, entry string
		files       files
		read        fluxrepo.Options
		want        string
		// has is a part of the Application or of its overlay.
		has string
	}{
		"a directory as it is": {files: listed(settings(""), ""), want: "directory []", has: `"ServerSideApply=true"`},
		"a plain directory": {
			files: files{"app/a.yaml": settings(""), "app/sub/hr.yaml": helmRelease("db", ""), "app/old.yaml": workload,
				".sourceignore": "old.yaml"},
			want: "directory{old.yaml,sub/hr.yaml} []",
		},
		"a plain directory that Argo CD would read otherwise": {
			files: files{"app/a.yaml": settings("a: yes")}, want: "overlay [load-restrictor overlay]",
		},
		"a plain directory with a release beside an object": {
			files: files{"app/a.yaml": settings("") + helmRelease("db", "")}, want: "overlay [load-restrictor overlay]",
		},
		"a plain directory of kustomizations": {
			files: files{"app/a/kustomization.yaml": "resources: [a.yaml]", "app/a/a.yaml": settings(""),
				"app/hr.yaml": helmRelease("db", "")},
			want: "overlay [overlay]",
		},
		"every option": {
			spec: "targetNamespace: t, namePrefix: p-, nameSuffix: -s, components: [../extra, ../gone], ignoreMissingComponents: true, " +
				"images: [{name: web, newTag: '2'}], commonMetadata: {labels: {l: m}, annotations: {n: o}}, " +
				`patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/replicas", "value": 2}]'}]`,
			files: files{
				"app/kustomization.yaml":   "resources: [all.yaml]\nimages: [{name: web, newName: mirror/web}]",
				"app/all.yaml":             workload + fluxSource("HelmRepository", "own", "https://charts.example.com"),
				"extra/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [a.yaml]}",
				"extra/a.yaml":             settings(""),
			},
			want: "options []", has: `"web=*:2"`,
		},
		"a file outside the directory": {
			files: files{"app/kustomization.yaml": "resources: [../a.yaml]", "a.yaml": settings("")}, want: "directory [load-restrictor]",
		},
		"variables in names, keys, numbers and texts": {
			spec: "postBuild: {substitute: {V: value, N: '3'}}",
			files: listed(manifestOf("example.com/v1", "Widget", "name: '${V}'",
				`spec: {"${V}-key": 1, count: "${N}", kept: "$${V}", script: "a\n${V}\n"}`), ""),
			want: "overlay [approximate]", has: "op: test",
		},
		"a variable in a name that has a hash": {
			spec: variable, files: listed(workload, generated), want: "overlay held [approximate inventory-differs manifest-differs]",
		},
		"values that only a release reads": {
			spec: variable,
			files: files{
				"app/kustomization.yaml": "resources: [all.yaml]\nconfigurations: [names.yaml]\n" + generated,
				"app/all.yaml":           helmRelease("db", "valuesFrom: [{kind: ConfigMap, name: made}]"),
				"app/names.yaml": "nameReference: [{kind: ConfigMap, fieldSpecs: [{kind: HelmRelease, path: " +
					"spec/valuesFrom/name}]}]",
			},
			want: "none [nothing-to-apply]",
		},
		"Flux's own installation": {
			files: listed(manifestOf("v1", "Service", "name: s, labels: {app.kubernetes.io/part-of: flux}", ""), ""),
			want:  "none [nothing-to-apply]",
		},
		"a dashboard for Flux": {
			files: listed(manifestOf("v1", "ConfigMap", "name: s, labels: {app.kubernetes.io/part-of: flux}", ""), ""), want: "directory []",
		},
		"SOPS": {files: listed(manifestOf("v1", "Secret", "name: s", "stringData: {a: '"+sealed+"'}"), ""), want: "none [encrypted]"},
		"SOPS in a generated Secret": {
			files: listed(manifestOf("v1", "Secret", "name: s", "data: {a: "+base64.StdEncoding.EncodeToString([]byte(sealed))+"}"), ""),
			want:  "none [encrypted]",
		},
		"a Secret's variable": {spec: fromSecret, entry: secret, files: listed(settings("a: '${V}'"), ""), want: "none [secret-values]"},
		"a Secret's variable in an annotation": {
			spec: fromSecret, entry: secret, want: "none [secret-values]",
			files: listed(manifestOf("v1", "ConfigMap", "name: s, annotations: {a: '${V}'}", ""), ""),
		},
		"a variable in a Secret": {
			spec: variable, files: listed(manifestOf("v1", "Secret", "name: s", "stringData: {a: 'hunter2@${V}'}"), ""),
			want: "none [secret-values]",
		},
		"an undefined variable": {spec: variable, files: listed(settings("a: 'x${W}'"), ""),
			want: "overlay held [approximate empty-variable]"},
		"a remote base": {
			files: files{"app/kustomization.yaml": "resources: ['https://git.example.com/other/a.yaml']"},
			want:  "directory held [remote-base]",
		},
		"a directory that has gone": {want: "none [build-failed]"},
		"a suspension":              {spec: "suspend: true", files: listed(settings(""), ""), want: "directory held [approximate]"},
		"no namespace": {
			files: listed("{apiVersion: v1, kind: Service, metadata: {name: s}}", ""), want: "directory held [default-namespace]",
		},
		"a hook": {
			files: listed(manifestOf("v1", "ConfigMap", "name: s, annotations: {helm.sh/hook: pre-install}", ""), ""),
			want:  "directory held [hook-reruns]",
		},
		"a mark against pruning": {
			files: listed(manifestOf("v1", "ConfigMap", "name: s, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}", ""), ""),
			want:  "options []", has: "Prune=false,Delete=false",
		},
		"a mark against updates": {
			files: listed(manifestOf("v1", "ConfigMap", "name: s, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}",
				"data: {a: b}"), ""),
			want: "options [approximate]", has: `"jsonPointers":["/data"]`,
		},
		"an object that people add to": {
			files: listed(manifestOf("v1", "ConfigMap", "name: s, annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}", ""), ""),
			want:  "options []", has: `"ServerSideApply=true","ClientSideApplyMigration=false"`,
		},
		"ignored fields": {
			spec: "ignore: [{paths: [/spec/replicas], target: {kind: Deploy.*}}]", files: listed(workload+settings(""), ""),
			want: "directory " +
				"[]", has: `"ignoreDifferences":[{"group":"apps","kind":"Deployment","name":"web","namespace":"flux-system","jsonPointers":["/spec/replicas"]}]`,
		},
		"pruning":    {spec: "prune: true", files: listed(settings(""), ""), want: "directory []", has: "argoproj.io/background"},
		"no pruning": {files: listed(settings(""), ""), want: "directory []", has: `"automated":{"selfHeal":true,"enabled":true}`},
		"another cluster": {
			spec: "kubeConfig: {secretRef: {name: far}}", files: listed(settings(""), ""), want: "directory held [approximate]",
			has: `"name":"far"`,
		},
		"a tenant": {spec: "serviceAccountName: red", files: listed(settings(""), ""), want: "directory held [tenant]",
			has: `"project":"flux-system-red-`},
		"a tenant by default": {
			entry: manifestOf("fluxcd.controlplane.io/v1", "FluxInstance", "name: flux", "spec: {cluster: {multitenant: true}}"),
			files: listed(settings(""), ""), want: "directory held [tenant]",
		},
		"Flux's own account": {spec: "serviceAccountName: kustomize-controller", files: listed(settings(""), ""), want: "directory []"},
		"another repository, with variables": {
			spec:  "sourceRef: {kind: GitRepository, name: team}, " + variable,
			entry: fluxSource("GitRepository", "team", "https://git.example.com/team"),
			files: files{"team/app/kustomization.yaml": "resources: [a.yaml]", "team/app/a.yaml": settings("a: '${V}'")},
			read:  teamRepository, want: "options [approximate]", has: "git.example.com/team",
		},
		"a plain directory of another repository, with variables": {
			spec:  "sourceRef: {kind: GitRepository, name: team}, " + variable,
			entry: fluxSource("GitRepository", "team", "https://git.example.com/team"),
			files: files{"team/app/a.yaml": settings("a: '${V}'")}, read: teamRepository,
			want: "none [approximate manifest-differs overlay]",
		},
		"a bucket": {
			spec: "sourceRef: {kind: Bucket, name: team}", files: files{"team/app/a.yaml": settings("")},
			read: teamRepository, want: "none [unsupported-source]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := convertFleet(t, fluxKustomization("app", test.spec)+test.entry, test.files, test.read, cutover.Options{})
			k := m.Kustomizations[len(m.Kustomizations)-1]
			testkit.Equal(t, fmt.Sprint(k.Findings), test.want, summary(k))
			written := jsontree.Canonical(k.Application)
			for _, content := range k.Files {
				written += string(content)
			}
			testkit.Equal(t, written+" has "+test.has, true, strings.Contains(written, test.has))
			testkit.Equal(t, "a Secret's value is shown", false, strings.Contains(written+fmt.Sprint(k.Findings), "hunter2"))
		})
	}
}

func TestNamesAndWavesAreShared(t *testing.T) {
	entry := fluxKustomization("operator", "") + fluxKustomization("issuers", "dependsOn: [{name: operator}]") +
		fluxKustomization("apps", "dependsOn: [{name: issuers}]")
	m := convertFleet(t, entry, files{
		"operator/a.yaml": manifestOf("v1", "Service", "name: a", ""), "operator/b.yaml": helmRelease("operator", ""),
		"issuers/a.yaml": settings(""), "apps/a.yaml": helmRelease("shop", ""),
	}, fluxrepo.Options{}, cutover.Options{})
	waves := map[string]string{}
	note := func(a *argov1.Application) {
		if a != nil {
			waves[a.Name] = cmp.Or(a.Annotations["argocd.argoproj.io/sync-wave"], "0")
		}
	}
	for _, release := range m.Releases {
		note(release.Application)
	}
	for _, k := range m.Kustomizations {
		note(k.Application)
	}
	testkit.Equal(t, "waves", map[string]string{"operator": "0", "operator-manifests": "0", "issuers": "1", "shop": "2"}, waves)
}

func TestTenantsReleaseIsConfinedToo(t *testing.T) {
	tree := files{"app/a.yaml": helmRelease("db", "serviceAccountName: red")}
	m := convertFleet(t, fluxKustomization("app", ""), tree, fluxrepo.Options{}, cutover.Options{})
	project := m.Projects[0]
	testkit.Equal(t, "the project", project.Name, m.Releases[0].Application.Spec.Project)
	testkit.Equal(t, "its account", "flux-system:red", project.Spec.DestinationServiceAccounts[0].DefaultServiceAccount)
	testkit.Equal(t, "its sources", []string{"https://charts.example.com"}, project.Spec.SourceRepos)
	testkit.Equal(t, "the hold", true, finding.Has(m.Releases[0].Findings, finding.Tenant))
}

func TestKustomizationsAreWrittenAgainAsTheyWere(t *testing.T) {
	tree, entry := listed(settings("a: '${V}'"), ""), fluxKustomization("app", "serviceAccountName: red, postBuild: {substitute: {V: x}}")
	opts := cutover.Options{
		Sync: mapping.SyncAdopt}
	m := convertFleet(t, entry, tree, fluxrepo.Options{}, opts)
	for range 2 {
		testkit.Equal(t, "findings", []finding.Finding{}, testkit.Must(m.Write(t.Context(), "argocd")))
	}
	application := string(testkit.Must(os.ReadFile("argocd/applications/app.yaml")))
	testkit.Equal(t, "the link", true, strings.Contains(application, "argobridge.github.io/kustomization: flux-system/app"))
	testkit.Equal(t, "it can sync while adopting", false, strings.Contains(application, "automated"))
	testkit.Equal(t, "the project is applied", true,
		strings.Contains(string(testkit.Must(os.ReadFile("argocd/kustomization.yaml"))), "projects/"))
	testkit.Must(os.Stat("argocd/kustomizations/app/kustomization.yaml"))
}

func TestSecretWithoutItsLoginIsNotApplied(t *testing.T) {
	private := manifestOf("source.toolkit.fluxcd.io/v1", "GitRepository", "name: team",
		"spec: {url: 'https://git.example.com/team', secretRef: {name: s}}")
	m := convertFleet(t, private+fluxKustomization("app", "sourceRef: {kind: GitRepository, name: team}"),
		files{"team/app/a.yaml": settings("")}, fluxrepo.Options{Sources: files{"team": "team"}}, cutover.Options{})
	testkit.Equal(t, "to apply", 0, len(testkit.Must(m.Supporting())))
	testkit.Equal(t, "to fill", 1, len(testkit.Must(m.Unfilled())))
}

// BenchmarkProof holds the conversion of Kustomizations, each with variables, against their walk.
func BenchmarkProof(b *testing.B) {
	for _, count := range []int{50, 500} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			tree := files{"cluster/source.yaml": fluxSource("GitRepository", "flux-system", "https://git.example.com/fleet")}
			for i := range count {
				name, group := fmt.Sprint("app", i), fmt.Sprint("group", i/25)
				tree["cluster/"+group+".yaml"] = fluxKustomization(group, "")
				tree[group+"/"+name+".yaml"] = fluxKustomization(name, "targetNamespace: "+name+", postBuild: {substitute: {V: x}}")
				tree[name+"/kustomization.yaml"], tree[name+"/all.yaml"] = "resources: [all.yaml]", workload+settings("a: '${V}'")
			}
			root := testkit.Folder(b, tree)
			var walking, proving time.Duration
			for b.Loop() {
				began := time.Now()
				set := testkit.Must(fluxrepo.Walk(b.Context(), root, "cluster", fluxrepo.Options{}))
				walked := time.Now()
				testkit.Must(cutover.Convert(b.Context(), set, cutover.Options{Kustomizations: true}))
				walking, proving = walking+walked.Sub(began), proving+time.Since(walked)
			}
			b.ReportMetric(proving.Seconds()/walking.Seconds(), "proof/walk")
		})
	}
}

// TestStoredNames pins what a conversion of Kustomizations writes into Git and clusters. None of it may ever change.
func TestStoredNames(t *testing.T) {
	entry := fluxKustomization("app", "serviceAccountName: red, postBuild: {substitute: {V: x}}") + fluxKustomization("db", "")
	tree := listed(settings("a: '${V}'"), "")
	tree["db/a.yaml"] = helmRelease("app", "")
	opts := cutover.Options{}
	opts.ValuesFiles, opts.Git.URL = true, "https://git.example.com/fleet"
	testkit.Must(convertFleet(t, entry, tree, fluxrepo.Options{}, opts).Write(t.Context(), "argocd"))
	var written []string
	testkit.Check(fs.WalkDir(os.DirFS("argocd"), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			written = append(written, name)
		}
		return err
	}))
	testkit.Equal(t, "files", []string{
		"PLAN.md",
		"applications/.cutover/app-manifests.record", "applications/.cutover/app.record",
		"applications/.cutover/flux-system-db-b74a957b.idle",
		"applications/app-manifests.yaml", "applications/app.yaml", "github-workflow.yaml",
		"kustomization.yaml", "kustomizations/app-manifests/kustomization.yaml", "projects/flux-system-red-346c3daf.yaml",
		"values/app.yaml",
	}, written)
}

func TestSourceOfTheFluxOperator(t *testing.T) {
	const sync = "distribution: {version: 2.x}, sync: {url: 'https://git.example.com/own', ref: refs/heads/live}"
	for name, instance := range map[string]string{
		"a FluxInstance": manifestOf("fluxcd.controlplane.io/v1", "FluxInstance", "name: flux", "spec: {"+sync+"}"),
		"its chart":      helmRelease("flux", "values: {instance: {"+sync+"}}"),
	} {
		tree := listed(settings(""), "")
		tree["cluster/all.yaml"] = instance + fluxKustomization("app", "")
		source := convertFleet(t, "", tree, fluxrepo.Options{}, cutover.Options{}).Kustomizations[0].Application.Spec.Source
		testkit.Equal(t, name, "https://git.example.com/own refs/heads/live", source.RepoURL+" "+source.TargetRevision)
	}
}
