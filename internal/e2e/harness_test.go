//go:build e2e

package e2e

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/harness"
)

// TestHarnessAdvice follows each remedy that changes an object of Argo CD. It has a
// cluster of its own, since it checks all of Argo CD's namespace and changes argocd-cm.
func TestHarnessAdvice(t *testing.T) {
	t.Parallel()
	c := newCluster("harness", 11443).withSets().withArgoCD()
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
	for _, step := range []func(*testing.T){
		h.copyRepository, h.allowInProject, h.scopeCluster, h.addNamesAndProject, h.copyFromElsewhere,
		h.addCertificate, h.fixSet, h.trackLongName, h.watchNamespace, h.watchSets, h.bypassProxy,
	} {
		step(t)
	}
}

type harnessLab struct {
	*cluster
	// url is that of a Helm repository that needs credentials.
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

const exported = "--all-namespaces applications,applicationsets,appprojects,secrets,configmaps,services,statefulsets"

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
			t.Fatalf("copies without their credentials can be applied:\n%s", copies)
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

// clusterAt returns the keys with which a cluster's Secret leads to the lab itself.
func (h harnessLab) clusterAt(host string) string {
	return fmt.Sprintf(`server: 'https://%s:%d', config: '{"bearerToken": %q, "tlsClientConfig": {"insecure": true}}'`, host, h.port, h.token)
}

func (h harnessLab) scopeCluster(t *testing.T) {
	t.Helper()
	cluster := func(secret, host, more string) string {
		return argoSecret(secret, "cluster", h.clusterAt(host)+", name: eu, "+more)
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

// addNamesAndProject shows that the keys which only Harness needs change nothing for Argo CD.
func (h harnessLab) addNamesAndProject(t *testing.T) {
	t.Helper()
	h.apply(argoSecret("nameless", "cluster", h.clusterAt("localhost")+", project: a") +
		argoSecret("unnamed", "repository", "url: '"+h.url+"/', type: helm, project: default, username: u, password: hunter2"))
	byServer := fmt.Sprintf("server: 'https://localhost:%d'", h.port)
	h.apply(strings.Replace(h.application("blank", "''", "by-server"), "name: by-server", byServer, 1))
	h.awaitError(t, "blank", "")
	testkit.Equal(t, "the project that Argo CD writes for none", "default", h.get("app/blank", "{.spec.project}"))
	h.expect(t, finding.Invisible, "nameless unnamed")

	h.patch("secret/nameless", `{"stringData": {"name": "us"}}`)
	h.patch("secret/unnamed", `{"stringData": {"name": "charts"}}`)
	h.expect(t, finding.Invisible, "")
	h.awaitError(t, "blank", "")
	h.sync(t, "blank")
	h.kubectl("delete app/blank secret/nameless")
}

// copyFromElsewhere shows that a cluster's Secret counts only once it is in Argo CD's namespace.
func (h harnessLab) copyFromElsewhere(t *testing.T) {
	t.Helper()
	secret := argoSecret("stray", "cluster", h.clusterAt("localhost")+", name: stray, project: a")
	h.apply(strings.Replace(secret, "metadata: {", "metadata: {namespace: shop, ", 1) + h.application("stray", "a", "stray"))
	h.awaitError(t, "stray", "no clusters with this name")
	h.expect(t, finding.Invisible, "stray")

	h.apply(secret)
	h.awaitError(t, "stray", "")
	h.kubectl("-n shop delete secret/stray")
	h.expect(t, finding.Invisible, "")
}

// watchNamespace follows the two halves of the advice one by one. After the first, the check has to ask for the second.
func (h harnessLab) watchNamespace(t *testing.T) {
	t.Helper()
	const application = "-n shop app/tenant"
	h.apply(strings.Replace(h.application("tenant", "a", "in-cluster"), "metadata: {", "metadata: {namespace: shop, ", 1) +
		"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}}")
	h.expect(t, finding.ForbiddenByProject, "tenant")

	h.patch("appproject/a", `{"spec": {"sourceNamespaces": ["shop"]}}`)
	h.expect(t, finding.ForbiddenByProject, "")
	h.expect(t, finding.Invisible, "tenant")
	// Argo CD has got round to an Application that asked later, so it has passed this one over.
	h.refresh(t, "a")
	testkit.Equal(t, "the status", "", h.get(application, "{.status}"))

	h.patch("cm/argocd-cmd-params-cm", `{"data": {"application.namespaces": "other,sho*"}}`)
	h.expect(t, finding.Invisible, "")
	// Argo CD's manifests pass the key on in this variable.
	h.restartArgoController(h.address(repoServer),
		"ARGOCD_APPLICATION_NAMESPACES="+h.get("cm/argocd-cmd-params-cm", `{.data.application\.namespaces}`))
	h.await(t, application, "{.status.conditions}{.status.sync.status}", "OutOfSync")
	h.kubectl("delete " + application)
}

// bypassProxy gives the real controller the variables that the check reads in its StatefulSet.
func (h harnessLab) bypassProxy(t *testing.T) {
	t.Helper()
	proxy := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	// Go never proxies a loopback address. This one is none by its spelling, and still leads to the test's own repo server.
	const host = "0.0.0.0"
	address := fmt.Sprint(host, ":", h.port+repoServer)
	runWith := func(noProxy string) {
		h.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: argocd-application-controller},
 spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: controller, image: argocd,
  args: [--repo-server, %q, --redis, %q], env: [{name: HTTPS_PROXY, value: %q}, {name: NO_PROXY, value: %q}]}]}}}}`,
			address, h.address(redisServer), proxy, noProxy))
		h.restartArgoController(address, "HTTPS_PROXY="+proxy, "NO_PROXY="+noProxy)
	}
	runWith(".svc")
	h.awaitError(t, "a", "502")
	h.expect(t, finding.ProxiedService, "argocd-application-controller")

	runWith(".svc," + host)
	h.awaitError(t, "a", "")
	h.expect(t, finding.ProxiedService, "")
}

// watchSets comes after watchNamespace, so only the list for ApplicationSets is missing.
func (h harnessLab) watchSets(t *testing.T) {
	t.Helper()
	h.apply(`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: stalls, namespace: shop}, spec: {
 generators: [{list: {elements: [{name: stall}]}}],
 template: {metadata: {name: '{{name}}'}, spec: ` + h.applicationSpec("a", "in-cluster", "stall") + "}}}")
	h.expect(t, finding.Invisible, "stalls")
	h.patch("cm/argocd-cmd-params-cm", `{"data": {"applicationsetcontroller.namespaces": "shop"}}`)
	h.expect(t, finding.Invisible, "")

	const watches = "ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES=shop"
	if err := h.startSetController(watches).Wait(); err == nil {
		t.Error("the controller has not refused to run with every SCM provider allowed")
	}
	defer stop(h.startSetController(watches, "ARGOCD_APPLICATIONSET_CONTROLLER_ENABLE_SCM_PROVIDERS=false"))
	h.await(t, "-n shop app/stall", "{.status.conditions}{.status.sync.status}", "OutOfSync")
}

// addCertificate plays the kubelet, which mounts only the ConfigMap in Argo CD's namespace.
func (h harnessLab) addCertificate(t *testing.T) {
	t.Helper()
	server := httptest.NewTLSServer(chartserver.Repository("", web("1.0.0")))
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	data := fmt.Sprintf(`{"127.0.0.1": %q}`, certificate)
	h.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-tls-certs-cm, namespace: shop}, data: " + data + "}\n" +
		strings.Replace(h.application("private", "a", "in-cluster"), h.url, server.URL, 1))
	h.kubectl("create configmap argocd-tls-certs-cm")
	h.awaitError(t, "private", "certificate")
	h.expect(t, finding.Invisible, "argocd-tls-certs-cm")

	h.patch("cm/argocd-tls-certs-cm", `{"data": `+data+"}")
	testkit.Write(h.argoData(), map[string]string{"127.0.0.1": h.get("cm/argocd-tls-certs-cm", "{.data.*}")})
	h.awaitError(t, "private", "")
	h.kubectl("delete app/private")
	h.kubectl("-n shop delete cm/argocd-tls-certs-cm")
	h.expect(t, finding.Invisible, "")
}

// fixSet shows with the real controller that a repair changes the labels, and keeps the Applications.
func (h harnessLab) fixSet(t *testing.T) {
	t.Helper()
	defer stop(h.startSetController())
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
