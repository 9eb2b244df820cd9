//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/changecases"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// TestChangesHaveTheirKnownResults holds the expectations of appdiff's tests against Argo CD. All cases go through it together.
func TestChangesHaveTheirKnownResults(t *testing.T) {
	t.Parallel()
	c := newCluster("changes", 13443).withSets().withArgoCD()
	c.startSetController()
	cases, gits, urls := changecases.All(), map[string]*chartserver.Git{}, map[string]string{}
	var namespaces string
	for name := range cases {
		gits[name], urls[name] = gitServer(t)
		namespaces += namespace(name)
	}
	c.apply(namespaces)
	deliver := func(revision func(changecases.Case) map[string]string) {
		var roots string
		for name, git := range gits {
			changecases.Write(git.Dir, changecases.Filled(revision(cases[name]), name, urls[name]))
			git.Commit(nil)
			roots += string(testkit.Must(os.ReadFile(filepath.Join(git.Dir, "root.yaml"))))
		}
		testkit.Must(c.run(roots, "kubectl", "apply", "-f", "-"))
	}
	deliver(func(c changecases.Case) map[string]string { return c.Before })
	c.startSync("manual")
	c.startSync("manual-parent")
	before := c.settle()
	deliver(func(c changecases.Case) map[string]string { return c.After })
	after, refused := c.settle(), c.refused()
	for name, test := range cases {
		events := refused[name]
		if events == nil {
			events = eventsBetween(before[name], after[name])
		}
		testkit.Equal(t, name+": something was deployed", true, len(before[name]) > 0)
		testkit.Equal(t, name, strings.ReplaceAll(strings.Join(test.Want, ", "), "CASE", name), strings.Join(events, ", "))
	}

	var mended []string
	for name, test := range cases {
		if command, isCommand := strings.CutPrefix(test.WayThrough, "kubectl "); isCommand {
			c.kubectl(strings.ReplaceAll(command, "CASE", name))
			mended = append(mended, name)
		}
	}
	// Argo CD goes on retrying the failed syncs.
	for _, name := range mended {
		c.await(t, "app/"+name, "{.status.operationState.phase}", "Succeeded")
	}
}

// objects are those of one namespace, by KIND/NAME.
type objects map[string]map[string]any

// settle refreshes everything until that changes nothing, and returns the objects by their namespace.
func (c *cluster) settle() (now map[string]objects) {
	for range 10 {
		c.kubectl("annotate --all --overwrite applicationsets argocd.argoproj.io/application-set-refresh=true")
		_, _ = c.run("", "kubectl", "annotate", "--all", "--overwrite", "applications", "argocd.argoproj.io/refresh=normal") // One may just have gone.
		testkit.Check(poll(func() error {
			for _, app := range c.list("applications") {
				isBusy := app.Object["operation"] != nil && !strings.Contains(jsontree.Canonical(app.Object["status"]), "SyncFailed") &&
					!strings.Contains(jsontree.Canonical(app.Object["status"]), "confirmation")
				if app.GetDeletionTimestamp() == nil && (isBusy || app.GetAnnotations()["argocd.argoproj.io/refresh"] != "") {
					return errors.New(app.GetName() + " is busy")
				}
			}
			return nil
		}))
		earlier := now
		now = map[string]objects{}
		for _, o := range c.list("configmaps,secrets,services,persistentvolumeclaims,deployments,statefulsets,daemonsets,jobs,rolebindings,applications") {
			if now[o.GetNamespace()] == nil {
				now[o.GetNamespace()] = objects{}
			}
			if o.GetDeletionTimestamp() == nil {
				now[o.GetNamespace()][o.GetKind()+"/"+o.GetName()] = jsontree.Merge(o.Object, map[string]any{"metadata": string(o.GetUID()), "status": nil})
			}
		}
		if reflect.DeepEqual(earlier, now) {
			break
		}
		time.Sleep(2 * time.Second)
	}
	return now
}

func (c *cluster) list(kinds string) []unstructured.Unstructured {
	var list unstructured.UnstructuredList
	testkit.Check(list.UnmarshalJSON([]byte(c.kubectl("get -A -o json " + kinds))))
	return list.Items
}

// refused returns the events for the objects that the last sync of each Application could not apply.
func (c *cluster) refused() map[string][]string {
	events := map[string][]string{}
	for _, app := range c.list("applications") {
		for _, result := range jsontree.Get[[]any](app.Object, "status", "operationState", "syncResult", "resources") {
			if jsontree.At(result, "/status") == "SyncFailed" {
				events[app.GetName()] = append(events[app.GetName()], fmt.Sprint("refused ", jsontree.At(result, "/kind"), "/", jsontree.At(result, "/name")))
			}
		}
	}
	return events
}

func eventsBetween(before, after objects) (events []string) {
	for name, old := range before {
		switch now := after[name]; {
		case now == nil:
			events = append(events, "deleted "+name)
		case old["kind"] != "Job" && !reflect.DeepEqual(jsontree.At(old, "/spec/template"), jsontree.At(now, "/spec/template")):
			events = append(events, "changed "+name, "restarts "+name)
		case !reflect.DeepEqual(old, now):
			events = append(events, "changed "+name)
		}
	}
	for name := range after {
		if before[name] == nil {
			events = append(events, "added "+name)
		}
	}
	return slices.Sorted(slices.Values(events))
}
