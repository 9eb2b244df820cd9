package appcheck

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
)

// Check checks the tree of Applications and ApplicationSets in files, in directories and, for "-", on standard input.
// One bad Application does not stop the others. An error means bad options, a path that
// cannot be read, an input without any object for Argo CD, or a cancelled context.
func Check(ctx context.Context, paths []string, opts Options) (*Report, error) {
	if opts.Fix && !opts.NoRender && opts.CacheDir == "" {
		// The check after the fix is to render nothing again.
		if dir, err := os.MkdirTemp("", "argobridge-"); err == nil {
			defer os.RemoveAll(dir) //nolint:errcheck // What stays is in the directory for temporary files.
			opts.CacheDir = dir
		}
	}
	if opts.Fetcher == nil {
		// All Applications are to see the same versions, before a fix and after it.
		opts.Fetcher = fetch.New(fetch.Options{Offline: opts.Offline, CacheDir: opts.CacheDir, MaxAge: 24 * time.Hour})
	}
	c := &checker{Options: opts, paths: paths}
	repo, err := c.check(ctx)
	switch {
	case err != nil:
		return nil, err
	case opts.Fix:
		return c.fix(ctx, repo)
	}
	return repo.report(), nil
}

// CheckObjects is [Check] for objects in memory, such as those that a client has listed. Their
// findings have no file or line. Neither Base nor Fix can be set, since there are no files.
func CheckObjects(ctx context.Context, objects []*unstructured.Unstructured, opts Options) (*Report, error) {
	if opts.Base != "" || opts.Fix {
		return nil, errors.New("objects in memory cannot be fixed, and have no base revision")
	}
	var stream bytes.Buffer
	for _, object := range objects {
		document, err := yamlstream.Marshal(object.Object)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", finding.ObjectOf(object), err)
		}
		fmt.Fprintf(&stream, "---\n%s", document)
	}
	opts.Stdin = &stream
	checked, err := Check(ctx, []string{"-"}, opts)
	if err != nil {
		return nil, err
	}
	unplace := func(findings []finding.Finding) {
		for i := range findings {
			findings[i].File, findings[i].Line = "", 0
		}
	}
	unplace(checked.Findings)
	for i := range checked.Applications {
		checked.Applications[i].File = ""
		unplace(checked.Applications[i].Findings)
	}
	return checked, nil
}

// checker is one call of Check.
type checker struct {
	Options
	paths []string
}

// check reads the files as they are now, and judges them.
func (c *checker) check(ctx context.Context) (*repository, error) {
	input, err := c.open(c.paths)
	if err != nil {
		return nil, err
	}
	head, err := input.Head(ctx)
	if err != nil {
		return nil, err
	}
	var base *apptree.Tree
	if c.Base != "" {
		if base, err = input.Earlier(ctx, head); err != nil {
			return nil, err
		}
	}
	for {
		repo := newRepository(head, c)
		if base != nil {
			repo.comparison = input.Compare(head, base)
		}
		apptree.Each(ctx, repo.applications, func(app *application) { repo.judge(ctx, app) })
		if hasGrown, err := repo.exploreHiddenParents(ctx); err != nil {
			return nil, err
		} else if !hasGrown {
			return repo, cmp.Or(repo.conclude(ctx, input), ctx.Err())
		}
	}
}

// exploreHiddenParents adds the children and the settings that no look at the files could foresee, and reports whether there are any.
func (r *repository) exploreHiddenParents(ctx context.Context) (hasGrown bool, err error) {
	for _, app := range r.applications {
		if !app.bearsOnTree || app.IsExplored() || app.IsStandIn() {
			continue
		}
		hasGrown, err = true, r.Explore(ctx, app.Application)
		if earlier := r.earlier(app); earlier != nil && err == nil {
			err = r.comparison.Base.Explore(ctx, earlier)
		}
		if err != nil {
			return false, err
		}
	}
	return hasGrown, ctx.Err()
}

// conclude adds the findings that need all Applications, and finds out which ones are known.
func (r *repository) conclude(ctx context.Context, input *apptree.Input) error {
	var base *repository
	if r.comparison != nil {
		base = r.judgeBase(ctx)
	}
	r.reportAcrossApplications()
	if base != nil {
		r.markKnown(base)
		if err := r.reportDangers(ctx, input); err != nil {
			return err
		}
	}
	return r.reportNothingChecked()
}

// reportNothingChecked keeps a run that has shown nothing from passing. It is never known, since each such run is blind anew.
func (r *repository) reportNothingChecked() error {
	at := report.File(r.paths[0], 0)
	isRendered := func(app *application) bool { return app.verdict != nil }
	switch {
	case len(r.applications) > 0 && (r.NoRender || slices.ContainsFunc(r.applications, isRendered)):
	case len(r.applications) > 0:
		hasFailed := func(app *application) bool { return finding.HasError(app.reported()) }
		if !slices.ContainsFunc(r.applications, hasFailed) {
			r.findings.Fail(finding.NothingChecked, at.See(finding.SetSources),
				"No Application was rendered, so no rule was judged. The other findings say what each one lacks; most need a copy of their source.")
		}
	case finding.HasError(r.findings):
	case len(r.Objects)+len(r.findings) == 0:
		return errors.New("the input has no object for Argo CD; name the directory with the Applications, or the chart that renders them as a root")
	default:
		r.findings.Fail(finding.NothingChecked, at.See(finding.SetRoots),
			"No Application was found. Add the files that have them, or name the chart or the kustomization that renders them as a root.")
	}
	return nil
}
