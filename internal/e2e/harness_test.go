//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/chartserver"
	"github.com/argobridge/argobridge/internal/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/harness"
)

// TestHarnessAdvice follows each remedy that changes an object of Argo CD. It has a
// cluster of its own, since it checks all of Argo CD's namespace and changes argocd-cm.
func TestHarnessAdvice(t *testing.T) {
	t.Parallel()
	c := newCluster("harness", 11443)
	c.kubectl("apply --server-side -f " + filepath.Join(work, "applicationset-crd.yaml"))
	c.awaitCRDs()
	c.withArgoCD()
	charts := chartserver.Repository("", web("1.0.0"))
	h := harnessLab{cluster: c, url: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		charts.ServeHTTP(w, r)
	}))}
	c.apply(namespace("shop") + argoSecret("shared", "repository",
		"url: '"+h.url+"', type: helm, name: shared, username: u, password: hunter2"))
	for _, step := range []func(*testing.T){h.copyRepository, h.allowInProject, h.scopeCluster, h.fixSet, h.trackLongName} {
		step(t)
	}
}

type harnessLab struct {
	*cluster
	// url is that of a Helm repository that needs a login.
	url string
}

const allowsAll = "sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}], clusterResourceWhitelist: [{group: '*', kind: '*'}]"

func appProject(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s, labels: {team: %[1]s}}, spec: {%s}}\n",
		name, spec)
}

func argoSecret(name, secretType, data string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {argocd.argoproj.io/secret-type: %s}}, "+
		"stringData: {%s}}\n", name, secretType, data)
}

func (h harnessLab) applicationSpec(project, cluster, releaseName string) string {
	return fmt.Sprintf("{project: %s, destination: {name: %s, namespace: shop}, "+
		"source: {repoURL: '%s', chart: web, targetRevision: 1.0.0, helm: {releaseName: '%s'}}}", project, cluster, h.url, releaseName)
}

func (h harnessLab) application(name, project, cluster string) string {
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, spec: %s}\n",
		name, h.applicationSpec(project, cluster, name[:min(len(name), 20)]))
}

// check runs harness-check on an export of these kinds.
func (h harnessLab) check(kinds string, args ...string) string {
	output, _ := h.run(h.kubectl("get -o yaml "+kinds), "argobridge", append([]string{"harness-check", "-"}, args...)...)
	return output
}

const exported = "applications,applicationsets,appprojects,secrets,configmaps,services"

// expect compares the objects for which there is a warning or an error of a code.
func (h harnessLab) expect(t *testing.T, code, want string, args ...string) {
	t.Helper()
	var result harness.Result
	testkit.Check(json.Unmarshal([]byte(h.check(exported, append(args, "-o", "json")...)), &result))
	var names []string
	for _, f := range result.Findings {
		if f.Code == code && f.Severity != finding.Info {
			names = append(names, f.Object.Name)
		}
	}
	testkit.Equal(t, code, want, strings.Join(names, " "))
}

// awaitError has Argo CD compare anew until it has an error condition with the text, or none for "".
func (h harnessLab) awaitError(t *testing.T, application, want string) {
	t.Helper()
	if err := poll(func() error {
		h.refresh(t, application)
		got := h.get("app/"+application, "{.status.conditions[*].message}")
		if !strings.Contains(got, want) || want == "" && got != "" {
			return fmt.Errorf("%s has the conditions %q, not %q", application, got, want)
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}

func (h harnessLab) copyRepository(t *testing.T) {
	t.Helper()
	h.apply(appProject("a", allowsAll) + appProject("b", allowsAll))
	h.apply(h.application("a", "a", "in-cluster") + h.application("b", "b", "in-cluster"))
	h.awaitError(t, "b", "")
	h.expect(t, finding.Invisible, "shared")
	copies := h.check(exported, "-o", "copies")
	for _, mode := range []string{"--server-side=false", "--server-side=true"} {
		if _, err := h.run(copies, "kubectl", "apply", mode, "--validate=false", "-f", "-"); err == nil {
			t.Fatalf("copies without their login can be applied:\n%s", copies)
		}
	}
	makeCopies := func(copies string) {
		for line := range strings.Lines(copies) {
			if strings.HasPrefix(line, "# kubectl ") {
				testkit.Must(h.run("", "sh", "-c", line[2:]))
			}
		}
	}
	makeCopies(copies)
	h.expect(t, finding.Invisible, "", "--map", "a=o/a,b=o/b")

	// Without the original, only the copies can serve.
	h.kubectl("delete secret shared shared-b")
	h.awaitError(t, "b", "401")
	h.awaitError(t, "a", "")
	h.expect(t, finding.UnreachableRepository, "b")
	makeCopies(h.check(exported, "-o", "copies"))
	h.awaitError(t, "b", "")
	h.expect(t, finding.UnreachableRepository, "")
	h.apply(argoSecret("template", "repo-creds", "url: '"+h.url+"', type: helm, username: u, password: hunter2"))
}

func (h harnessLab) allowInProject(t *testing.T) {
	t.Helper()
	h.apply(appProject("closed", "") + h.application("closed", "closed", "in-cluster"))
	h.awaitError(t, "closed", "not permitted")
	h.expect(t, finding.ForbiddenByProject, "closed closed")
	h.apply(appProject("closed", "sourceRepos: ['"+h.url+"'], destinations: [{name: in-cluster, namespace: shop}]"))
	h.awaitError(t, "closed", "")
	h.expect(t, finding.ForbiddenByProject, "")

	h.apply(appProject("heir", "") + h.application("heir", "heir", "in-cluster"))
	h.awaitError(t, "heir", "not permitted")
	h.patch("cm/argocd-cm", `{"data": {"globalProjects": "[{projectName: a, labelSelector: {matchLabels: {team: heir}}}]"}}`)
	// Argo CD keeps what a project inherits until the project changes.
	h.kubectl("annotate appproject/heir changed=yes")
	h.awaitError(t, "heir", "")
	h.expect(t, finding.ForbiddenByProject, "")
}

func (h harnessLab) scopeCluster(t *testing.T) {
	t.Helper()
	cluster := func(secret, host, more string) string {
		return argoSecret(secret, "cluster", fmt.Sprintf(
			`name: eu, server: 'https://%s:%d', config: '{"bearerToken": %q, "tlsClientConfig": {"insecure": true}}', %s`,
			host, h.port, h.token, more))
	}
	h.apply(cluster("eu", "127.0.0.1", "") + appProject("owner", "sourceRepos: ['*']") +
		h.application("other", "b", "eu") + h.application("owner", "owner", "eu"))
	h.awaitError(t, "other", "")
	h.awaitError(t, "owner", "do not match any of the allowed destinations")
	h.expect(t, finding.Invisible, "eu")
	h.expect(t, finding.ForbiddenByProject, "owner")

	// The project gains the cluster, and no other loses it.
	h.apply(cluster("eu", "127.0.0.1", "project: owner"))
	h.kubectl("annotate appproject/owner changed=yes")
	h.awaitError(t, "owner", "")
	h.awaitError(t, "other", "")
	h.expect(t, finding.Invisible, "")
	h.expect(t, finding.ForbiddenByProject, "")

	h.apply(cluster("eu-copy", "localhost", "project: b"))
	h.awaitError(t, "other", "2 clusters with the same name")
	h.kubectl("delete secret/eu-copy")
}

// fixSet shows with the real controller that a repair changes the labels, and keeps the Applications.
func (h harnessLab) fixSet(t *testing.T) {
	t.Helper()
	start(h.dir, []string{"ARGOCD_BINARY_NAME=argocd-applicationset-controller", "KUBECONFIG=" + h.admin}, "argocd",
		"--namespace", "argocd", "--metrics-addr", h.address(14), "--probe-addr", h.address(15), "--webhook-addr", h.address(16))
	h.apply(`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: tills}, spec: {goTemplate: true,
 generators: [{list: {elements: [{name: web-till}]}}],
 template: {metadata: {name: '{{.name}}', labels: {harness.io/serviceRef: 'eu-{{.name}}'}},
 spec: ` + h.applicationSpec("a", "in-cluster", "till") + "}}}")
	const labels = `{.metadata.labels.harness\.io/serviceRef} {.metadata.labels.harness\.io/envRef}`
	h.await(t, "app/web-till", labels, "eu-web-till")
	uid := h.get("app/web-till", "{.metadata.uid}")
	h.expect(t, finding.InvalidLabel, "tills")

	fixed := h.check("applicationsets", "--fix", "--add-labels", "--harness-env", "prod")
	testkit.Must(h.run(fixed, "kubectl", "replace", "-f", "-"))
	h.await(t, "app/web-till", labels+" {.metadata.uid}", "eu_web_till prod "+uid)
	h.expect(t, finding.InvalidLabel, "")
}

func (h harnessLab) trackLongName(t *testing.T) {
	t.Helper()
	name := strings.Repeat("long", 17)
	h.patch("cm/argocd-cm", `{"data": {"application.resourceTrackingMethod": "label"}}`)
	h.apply(h.application(name, "a", "in-cluster"))
	h.expect(t, finding.LongName, name, "--existing-argocd=false")
	h.refresh(t, name)
	h.startSync(name)
	h.await(t, "app/"+name, "{.operation}{.status.operationState.phase}", "Failed")

	h.patch("cm/argocd-cm", `{"data": {"application.resourceTrackingMethod": "annotation"}}`)
	h.expect(t, finding.LongName, "", "--existing-argocd=false")
	h.refresh(t, name)
	h.startSync(name)
	h.await(t, "app/"+name, "{.operation}{.status.operationState.phase}", "Succeeded")
}
