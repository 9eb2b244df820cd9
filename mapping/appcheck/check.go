package appcheck

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// Report is the outcome of a check. After a fix, it is about the files as they are then.
type Report struct {
	// Applications are in the order of the input.
	Applications []Application `json:"applications"`
	// Findings are about files, ApplicationSets as a whole, argocd-cm and other objects.
	Findings []finding.Finding `json:"findings"`
	// Fixed are the files that were changed.
	Fixed []string `json:"fixed,omitempty"`
}

// Application is one that the input has or generates. An ApplicationSet that is not expanded stands in for its own.
type Application struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// File declares the Application, or else its ApplicationSet.
	File string `json:"file"`
	// ApplicationSet is the name of the set that it comes from, if any.
	ApplicationSet string `json:"applicationSet,omitempty"`
	// Rendered is set if all its sources were rendered, and so all its rules were judged.
	Rendered bool `json:"rendered"`
	// Findings have their place in File, also those about a rendered object.
	Findings []finding.Finding `json:"findings"`
	Silenced []Silenced        `json:"silenced,omitempty"`
}

// AllFindings returns those of the report and of each Application, sorted.
func (r *Report) AllFindings() []finding.Finding {
	all := slices.Clone(r.Findings)
	for _, application := range r.Applications {
		all = append(all, application.Findings...)
	}
	return finding.Sorted(all)
}

// Check checks the Applications and ApplicationSets in files, in folders and, for "-", on standard input.
// One bad Application does not stop the others. An error means bad options, a path that
// cannot be read, an input without any object for Argo CD, or a cancelled context.
func Check(ctx context.Context, paths []string, opts Options) (*Report, error) {
	if err := opts.validate(paths); err != nil {
		return nil, err
	}
	if opts.Fix && !opts.NoRender && opts.CacheDir == "" {
		// The check after the fix is to render nothing again.
		if dir, err := os.MkdirTemp("", "argobridge-"); err == nil {
			defer os.RemoveAll(dir) //nolint:errcheck // What stays is in the folder for temporary files.
			opts.CacheDir = dir
		}
	}
	c, err := newChecker(paths, opts)
	if err != nil {
		return nil, err
	}
	defer c.server.Checkouts.Close()
	if c.Base != "" {
		if c.base, err = c.readBase(ctx); err != nil {
			return nil, err
		}
	}
	repo, err := c.check(ctx)
	if err != nil {
		return nil, err
	}
	if !opts.Fix {
		return c.report(repo), nil
	}
	fixed, notes := c.fix(repo)
	if len(fixed) > 0 {
		if repo, err = c.check(ctx); err != nil {
			return nil, err
		}
	}
	repo.addNotes(notes)
	report := c.report(repo)
	report.Fixed = fixed
	return report, nil
}

// checker is one call of Check.
type checker struct {
	Options
	paths []string
	// server has all but the installation and the checkouts, which depend on the revision.
	server reposerver.Environment
	// base is nil unless there is a base revision.
	base *base
}

func newChecker(paths []string, opts Options) (*checker, error) {
	if opts.Fetcher == nil {
		// All Applications are to see the same versions.
		opts.Fetcher = fetch.New(fetch.Options{Offline: opts.Offline, CacheDir: opts.CacheDir, MaxAge: 24 * time.Hour})
	}
	server, err := reposerver.New(charts.Tools(opts.Tools), opts.ArgoVersion, opts.KubeVersion, opts.APIVersions)
	if err != nil {
		return nil, err
	}
	gitFetcher := opts.Fetcher
	if opts.Offline || opts.NoRender {
		gitFetcher = nil
	}
	c := &checker{Options: opts, paths: paths, server: server}
	c.server.Checkouts, err = checkouts.New(paths, opts.Sources, gitFetcher)
	return c, err
}

// check reads the files as they are now, and judges them.
func (c *checker) check(ctx context.Context) (*repository, error) {
	repo, err := c.readRepository(ctx, c.paths, c.Stdin, c.server.Checkouts)
	if err != nil {
		return nil, err
	}
	if len(repo.objects) == 0 && !finding.HasError(repo.findings) {
		return nil, errors.New("the input has no object for Argo CD")
	}
	if !c.NoRender {
		if err := c.renderAll(ctx, repo); err != nil {
			return nil, err
		}
	}
	for _, app := range repo.applications {
		app.addTraps(repo.related)
	}
	return repo, ctx.Err()
}

func (c *checker) renderAll(ctx context.Context, repo *repository) error {
	// What installs Argo CD comes first, since its argocd-cm counts for the others.
	var installers, others []*application
	for _, app := range repo.applications {
		if app.mayInstallArgoCD() {
			installers = append(installers, app)
		} else {
			others = append(others, app)
		}
	}
	for _, batch := range [][]*application{installers, others} {
		var workers errgroup.Group
		workers.SetLimit(2 * runtime.GOMAXPROCS(0))
		for _, app := range batch {
			workers.Go(func() error {
				c.judge(ctx, repo, app)
				return ctx.Err()
			})
		}
		if err := workers.Wait(); err != nil {
			return err
		}
		repo.learnFrom(batch)
	}
	for _, d := range repo.declarations {
		d.reportStaleRules()
	}
	repo.reportSharedObjects()
	return nil
}

func (a *application) mayInstallArgoCD() bool {
	for _, source := range argocd.SourcesOf(&a.typed.Spec) {
		if strings.Contains(a.typed.Name+" "+source.Chart+" "+source.Path, "argo") {
			return true
		}
	}
	return false
}

func (c *checker) report(repo *repository) *Report {
	around := trapsAround(input.Unstructured(repo.objects))
	input.Locate(around, repo.objects)
	report := &Report{Applications: []Application{}, Findings: c.graded(slices.Concat(repo.findings, around))}
	for _, app := range repo.applications {
		findings, silenced := app.silence.sort(c.graded(app.findings))
		entry := Application{
			Namespace: app.typed.Namespace,
			Name:      app.name(),
			File:      app.declaration.File,
			Rendered:  app.verdict != nil && app.isWhole,
			Findings:  finding.Sorted(findings),
			Silenced:  silenced,
		}
		if app.declaration.isSet() {
			entry.ApplicationSet = app.declaration.GetName()
		}
		report.Applications = append(report.Applications, entry)
	}
	return report
}
