package appdiff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/changecases"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/appdiff"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
)

const ownURL = "https://git.example.com/fleet.git"

// checkout commits the case's first revision, and writes its second.
func checkout(t *testing.T, name string, c changecases.Case) (dir string, repository apprender.Repository) {
	t.Helper()
	git := chartserver.NewGit(t.TempDir())
	git.Commit(changecases.Filled(c.Before, name, ownURL))
	changecases.Write(git.Dir, changecases.Filled(c.After, name, ownURL))
	return git.Dir, apprender.Repository{Sources: map[string]string{ownURL: git.Dir}, Offline: true, ArgoVersion: "3.4.3"}
}

func diffOf(t *testing.T, dir string, repository apprender.Repository) *appdiff.Report {
	t.Helper()
	return testkit.Must(appdiff.Diff(t.Context(), []string{dir}, appdiff.Options{Repository: repository, Base: "HEAD"}))
}

func errorsOfCheck(t *testing.T, dir string, repository apprender.Repository) []string {
	t.Helper()
	return errorsIn(testkit.Must(appcheck.Check(t.Context(), []string{dir}, appcheck.Options{Repository: repository, Base: "HEAD"})).AllFindings())
}

func errorsIn(findings []finding.Finding) (codes []string) {
	for _, f := range findings {
		if f.Severity == finding.Error {
			codes = append(codes, f.Code)
		}
	}
	return slices.Compact(codes)
}

func TestForecastIsWhatArgoCDDoes(t *testing.T) {
	for name, c := range changecases.All() {
		t.Run(name, func(t *testing.T) {
			dir, repository := checkout(t, name, c)
			report := diffOf(t, dir, repository)
			var events []string
			for _, application := range report.Applications {
				for _, o := range application.Objects {
					label := o.Kind + "/" + strings.ReplaceAll(o.Name, "."+name+".", ".CASE.")
					if o.Change != appdiff.Orphaned && o.Group != "argoproj.io" {
						events = append(events, o.Change+" "+label)
					}
					if o.Restarts {
						events = append(events, "restarts "+label)
					}
				}
			}
			testkit.Equal(t, "the events", c.Want, slices.Sorted(slices.Values(events)))
			testkit.Equal(t, "the errors of a check", c.Errors, errorsOfCheck(t, dir, repository))
			if advice := fmt.Sprint(report.AllFindings()); !strings.Contains(advice, strings.ReplaceAll(c.WayThrough, "CASE", name)) {
				t.Errorf("%q is not in the advice: %s", c.WayThrough, advice)
			}
		})
	}
}

func TestAChangeIsAcceptedOnlyWithItself(t *testing.T) {
	const settings = "accept:\n  data-loss PersistentVolumeClaim shop/%s: The data has been copied.\n"
	for name, test := range map[string]struct {
		before, after string
		want          []string
	}{
		"in the same change":   {after: fmt.Sprintf(settings, "data")},
		"for another object":   {after: fmt.Sprintf(settings, "logs"), want: []string{finding.DataLoss}},
		"in an earlier change": {before: fmt.Sprintf(settings, "data"), after: fmt.Sprintf(settings, "data"), want: []string{finding.DataLoss}},
	} {
		t.Run(name, func(t *testing.T) {
			c := changecases.All()["pruned"]
			c.Before[".argobridge.yaml"], c.After[".argobridge.yaml"] = test.before, test.after
			dir, repository := checkout(t, "shop", c)
			testkit.Equal(t, "the errors", test.want, errorsOfCheck(t, dir, repository))
		})
	}
}

func TestRenamingAnApplicationChangesItsPasswords(t *testing.T) {
	for name, finalizer := range map[string]string{"its release": "", "all that it has": ", finalizers: [resources-finalizer.argocd.argoproj.io]"} {
		t.Run(name, func(t *testing.T) {
			c := changecases.All()["password-kept"]
			c.Before["root.yaml"] = strings.Replace(c.Before["root.yaml"], "{name: CASE", "{name: old"+finalizer, 1)
			if finalizer == "" {
				c.Before["app/templates/all.yaml"] = strings.Replace(c.Before["app/templates/all.yaml"], "login", "{{ .Release.Name }} ", 1)
			}
			c.After = map[string]string{"root.yaml": strings.Replace(c.Before["root.yaml"], "name: old", "name: new", 1)}
			dir, repository := checkout(t, "shop", c)
			testkit.Equal(t, "the errors", []string{finding.NewPassword}, errorsOfCheck(t, dir, repository))
		})
	}
}

func TestNoValueOfASecretIsShown(t *testing.T) {
	const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: %s, annotations: {a: %s}}, stringData: {key: %[2]s}, misplaced: %[2]s}\n"
	c := changecases.All()["image"]
	c.Before["app/all.yaml"] = fmt.Sprintf(secret, "stays", "hunter1") + fmt.Sprintf(secret, "goes", "hunter2")
	c.After["app/all.yaml"] = fmt.Sprintf(secret, "stays", "hunter3") + fmt.Sprintf(secret, "comes", "hunter4") +
		"---\n{apiVersion: v1, kind: Secret, metadata: {name: invalid}, data: {key: hunter5}}"
	dir, repository := checkout(t, "shop", c)
	text := jsontree.Canonical(diffOf(t, dir, repository))
	for part, want := range map[string]bool{"hunter": false, "aHVudGVy": false, "key: (hidden, changed)": true, `"refused"`: true} {
		testkit.Equal(t, part+" in "+text, want, strings.Contains(text, part))
	}
}

func TestWhatDoesNotRenderIsNeitherDeletedNorPassed(t *testing.T) {
	c := changecases.All()["cascade"]
	c.After = map[string]string{"apps/a.yaml": "apiVersion: v1\nkind: Application\nmetadata: {"}
	dir, repository := checkout(t, "shop", c)
	report := diffOf(t, dir, repository)
	testkit.Equal(t, "the Applications", 1, len(report.Applications))
	testkit.Equal(t, "the change", appdiff.Unknown, report.Applications[0].Change)
	testkit.Equal(t, "it is an error", true, finding.HasError(report.AllFindings()))
}

func TestACRDInAnotherFileCounts(t *testing.T) {
	c := changecases.All()["transition"]
	for _, revision := range []map[string]string{c.Before, c.After} {
		documents := strings.Split(revision["app/all.yaml"], "---\n")
		revision["crds/disk.yaml"], revision["app/all.yaml"] = documents[1], documents[2]
	}
	dir, repository := checkout(t, "shop", c)
	testkit.Equal(t, "the errors", []string{finding.UpdateRefused}, errorsOfCheck(t, dir, repository))
}
