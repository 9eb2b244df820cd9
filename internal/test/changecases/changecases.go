// Package changecases has changes to small repositories, and what Argo CD does at each.
// The tests of appdiff hold the forecast against that, and those of internal/e2e hold it against a real Argo CD.
package changecases

import (
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

// Case is one change. In its files REPO stands for the repository's URL, and CASE for the case's name, which is also its namespace.
// The file root.yaml is applied by hand.
type Case struct {
	// After has the files that change. An empty one is deleted.
	Before, After map[string]string
	// Want has an event such as "changed Deployment/web" or "restarts Deployment/web" for each object. If one is refused, it has only those.
	Want []string
	// Errors has the codes for which a check fails.
	Errors []string
	// WayThrough is a part of the advice for a refusal. If it is a kubectl command, the next sync succeeds after it.
	WayThrough string
}

// Filled returns files with the case's name and its repository's URL in them.
func Filled(files map[string]string, name, url string) map[string]string {
	filled := map[string]string{}
	for path, text := range files {
		filled[path] = strings.NewReplacer("CASE", name, "REPO", url).Replace(text)
	}
	return filled
}

// All returns the cases by name.
func All() map[string]Case {
	all := map[string]Case{}
	for _, group := range []map[string]Case{updates(), refusals(), deletions(), rules(), trees()} {
		maps.Copy(all, group)
	}
	return all
}

type files = map[string]string

func object(apiVersion, kind, metadata, fields string) string {
	return "---\napiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {name: " + metadata + "}\n" + fields + "\n"
}

func options(list string) string {
	return ", annotations: {argocd.argoproj.io/sync-options: '" + list + "'} "
}

const (
	prunes     = "automated: {prune: true}"
	serverSide = prunes + ", syncOptions: [ServerSideApply=true]"
	respects   = prunes + ", syncOptions: [RespectIgnoreDifferences=true]"
	cascading  = ", finalizers: [resources-finalizer.argocd.argoproj.io]"
	pods       = "selector: {matchLabels: {app: web} }, " +
		"template: {metadata: {labels: {app: web} }, spec: {containers: [{name: main, image: 'shop:1'}]} }"
)

func spec(path, policy, more string) string {
	return "{project: default, destination: {server: 'https://kubernetes.default.svc', namespace: CASE}, " +
		"source: {repoURL: 'REPO', targetRevision: HEAD, path: '" + path + "'}, syncPolicy: {" + policy + "}" + more + "}"
}

func application(metadata, path, policy, more string) string {
	return object("argoproj.io/v1alpha1", "Application", metadata+", namespace: argocd", "spec: "+spec(path, policy, more))
}

func note(metadata, value string) string {
	return object("v1", "ConfigMap", metadata, "data: {a: "+value+"}")
}

func web(metadata, more string) string {
	return object("apps/v1", "Deployment", "web"+metadata, "spec: {"+pods+more+"}")
}

func claim(metadata string) string {
	return object("v1", "PersistentVolumeClaim", metadata, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi} } }")
}

// edit is a case in which one Application has some manifests, and some strings in those are replaced.
func edit(policy, manifests string, replacements ...string) Case {
	return Case{
		Before: files{"root.yaml": application("CASE", "app", policy, ""), "app/all.yaml": manifests},
		After:  files{"app/all.yaml": strings.NewReplacer(replacements...).Replace(manifests)},
	}
}

func (c Case) gives(events ...string) Case {
	c.Want = events
	return c
}

func (c Case) fails(codes ...string) Case {
	c.Errors = codes
	return c
}

func (c Case) refuses(name, wayThrough string) Case {
	c.WayThrough = wayThrough
	return c.gives("refused " + name).fails("update-refused")
}

func (c Case) withRules(rules string) Case {
	c.Before["root.yaml"] = strings.Replace(c.Before["root.yaml"], "project: default", "ignoreDifferences: "+rules+", project: default", 1)
	return c
}

func (c Case) asChart() Case {
	for _, revision := range []files{c.Before, c.After} {
		revision["app/templates/all.yaml"] = revision["app/all.yaml"]
		delete(revision, "app/all.yaml")
	}
	c.Before["app/Chart.yaml"] = "{apiVersion: v2, name: app, version: 1.0.0}"
	return c
}

// Write writes files under a directory, and deletes the empty ones.
func Write(dir string, files map[string]string) {
	testkit.Write(dir, files)
	for name, text := range files {
		if text == "" {
			testkit.Check(os.Remove(filepath.Join(dir, name)))
		}
	}
}
