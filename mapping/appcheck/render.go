package appcheck

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argolimits"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/coverage"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/charts"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// rendering is what all the sources of an Application give.
type rendering struct {
	coverage.Render
	// sourceOf has the index of the source that each object comes from.
	sourceOf map[finding.Object]int
	// problems are about the Application's own fields.
	problems   report.List
	absentAPIs []string
	// rendered counts the sources that gave no error.
	rendered int
	// readsOtherBranch is set if the working folder stood in for another branch. guessesVersion is set if
	// a chart asks for the Kubernetes version, and none was given.
	readsOtherBranch, guessesVersion bool
}

// renderRun is one render of one Application.
type renderRun struct {
	*checker
	repo *repository
	app  *application
	// moreAPIs are to be assumed beyond those that are known.
	moreAPIs []string
	rendering
}

func (c *checker) render(ctx context.Context, repo *repository, app *application, moreAPIs []string) *rendering {
	r := &renderRun{checker: c, repo: repo, app: app, moreAPIs: moreAPIs}
	r.sourceOf = map[finding.Object]int{}
	for i, source := range app.typed.Spec.GetSources() {
		if result := r.renderSource(ctx, i, source); result != nil {
			r.add(i, result)
		}
	}
	return &r.rendering
}

// add lets an object replace its namesake from an earlier source, as Argo CD does.
func (r *rendering) add(source int, result *job.Result) {
	replaced := map[manifest.Key]bool{}
	for _, o := range result.Objects {
		replaced[o.Key], r.sourceOf[o.Ref()] = true, source
	}
	r.Objects = slices.DeleteFunc(r.Objects, func(o *manifest.Object) bool { return replaced[o.Key] && o.Name != "" })
	r.Ignored = slices.DeleteFunc(r.Ignored, func(f analysis.Ignored) bool { return replaced[f.Object] })
	r.Objects = append(r.Objects, result.Objects...)
	r.Ignored = append(r.Ignored, result.Ignored...)
	r.Findings = append(r.Findings, result.Findings...)
	r.absentAPIs = append(r.absentAPIs, result.AbsentAPIs...)
	r.rendered++
}

// renderSource returns nil, and notes why, if the source cannot be rendered.
func (r *renderRun) renderSource(ctx context.Context, index int, source argov1.ApplicationSource) *job.Result {
	at := r.app.at(r.app.sourceField(index))
	part, err := r.read(ctx, r.repo, r.app, source)
	switch {
	case errors.Is(err, checkouts.ErrUnavailable):
		r.problems.Warn(finding.NotChecked, at, "The source is not checked, since %v. Give a copy of it.", err)
	case errors.Is(err, reposerver.ErrUnsupported):
		r.problems.Warn(finding.NotChecked, at, "The source is not checked, and may need rules: %v.", err)
	case err != nil:
		r.problems.Fail(finding.RenderFailed, at, "The source cannot be read: %v.", err)
	case part.Chart != nil:
		return r.renderChart(ctx, at, source, *part.Chart)
	default:
		return r.analyseObjects(ctx, at, part.Objects)
	}
	return nil
}

// read reads a source of an Application at any revision, for the cluster and the sync options of the one being checked.
func (r *renderRun) read(
	ctx context.Context, repo *repository, app *application, source argov1.ApplicationSource,
) (reposerver.Part, error) {
	reader := reposerver.Reader{
		Argo:          repo.argo(),
		Helm:          render.HelmOf(r.argoVersionOf(r.app)),
		HasLocalChart: r.renderer.HasLocalCopy,
		Open: func(ctx context.Context, source fetch.Source) (checkouts.Checkout, error) {
			checkout, err := repo.checkouts.Open(ctx, source)
			r.readsOtherBranch = r.readsOtherBranch || checkout.IsOtherBranch
			return checkout, err
		},
	}
	part, err := reader.Read(ctx, app.typed, source)
	if request, record := part.Chart, r.app.declaration.record; request != nil {
		request.Apply, request.OnlyUsedSchemas = r.apply(), true
		request.KubeVersion = cmp.Or(request.KubeVersion, r.KubeVersion, record.KubeVersion)
		request.APIVersions = r.renderer.APIVersionsOf(*request)
		if len(request.APIVersions) == 0 {
			request.APIVersions = record.APIVersions
		}
		request.APIVersions = slices.Concat(request.APIVersions, r.moreAPIs)
		request.Confidential = record.Confidential
	}
	return part, err
}

func (c *checker) argoVersionOf(app *application) string {
	return cmp.Or(c.ArgoVersion, app.declaration.record.ArgoVersion, policy.DefaultArgoVersion)
}

func (r *renderRun) apply() analysis.Apply {
	switch {
	case !r.app.hasOption(policy.ServerSideApply):
		return analysis.AnyApply
	case r.repo.argo().HasServerSideDiff(r.app.typed):
		return analysis.ServerSide
	}
	return analysis.ServerSideWithoutDiff
}

func (a *application) hasOption(option string) bool {
	return a.typed.Spec.SyncPolicy != nil && a.typed.Spec.SyncPolicy.SyncOptions.HasOption(option)
}

func (r *renderRun) renderChart(
	ctx context.Context, at report.Place, source argov1.ApplicationSource, request charts.Request,
) *job.Result {
	work := charts.Work{Tasks: job.Analyse | job.ListIgnored}
	r.addUpgrade(ctx, &work, source, request)
	fetched, result, err := r.renderer.FetchAndRun(ctx, request, work)
	if err != nil {
		r.problems.Fail(finding.RenderFailed, at, "%s", charts.Explain(err))
		return nil
	}
	r.guessesVersion = r.guessesVersion || request.KubeVersion == "" && asksForKubeVersion(fetched.Chart)
	target := argolimits.Target{Version: r.argoVersionOf(r.app), NativeOCI: source.IsOCI()}
	unreadable, _ := argolimits.Check(fetched, target, at) // This fails only for a version that is not valid.
	r.problems = append(r.problems, unreadable...)
	if fetched.StaleDigest {
		r.problems = append(r.problems, report.StaleDigest(at)...)
	}
	return result
}

func asksForKubeVersion(c *chart.Chart) bool {
	asks := func(template *chart.File) bool { return bytes.Contains(template.Data, []byte("KubeVersion")) }
	return slices.ContainsFunc(c.Templates, asks) || slices.ContainsFunc(c.Dependencies(), asksForKubeVersion)
}

func (r *renderRun) analyseObjects(ctx context.Context, at report.Place, contents []map[string]any) *job.Result {
	objects := make([]*manifest.Object, len(contents))
	for i, content := range contents {
		objects[i] = manifest.New(content, "", r.app.typed.Spec.Destination.Namespace)
	}
	analysed, err := analysis.Objects(ctx, objects, analysis.RuleOptions{ClusterDrift: true, Apply: r.apply()})
	if err != nil {
		r.problems.Fail(finding.RenderFailed, at, "The objects cannot be analysed: %v.", err)
		return nil
	}
	return &job.Result{Objects: analysed.Objects, Findings: analysed.Findings, Ignored: analysed.Ignored()}
}

// rendersAsItStands reports whether no placeholder bears on the objects of a set's template.
func (a *application) rendersAsItStands() bool {
	spec := a.typed.Spec
	bearing := []any{spec.GetSources(), spec.Destination.Namespace, spec.IgnoreDifferences}
	for _, source := range spec.GetSources() {
		// Only the files would tell whether a folder is a chart, whose release gets the Application's name.
		lendsFiles := source.Path == "" && source.Chart == ""
		if !lendsFiles && (source.Helm == nil || source.Helm.ReleaseName == "") {
			bearing = append(bearing, a.typed.Name)
		}
	}
	mayBeChanged := strings.Contains(appset.Additions(a.declaration.Unstructured), "source")
	return !mayBeChanged && !appset.HasPlaceholder(jsontree.Canonical(bearing))
}
