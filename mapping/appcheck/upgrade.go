package appcheck

import (
	"context"
	"errors"
	"slices"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// base is the input at the base revision.
type base struct {
	*repository
	// top is the checkout's folder, and unpacked the one with its files at that revision.
	top, unpacked string
	byName        map[finding.Object][]*application
}

func (c *checker) readBase(ctx context.Context) (*base, error) {
	b := &base{top: checkouts.Top(c.paths[0]), byName: map[finding.Object][]*application{}}
	if b.top == "" || slices.ContainsFunc(c.paths, func(path string) bool { return checkouts.Top(path) != b.top }) {
		return nil, errors.New("a base revision needs all paths to be in one Git checkout")
	}
	earlier, unpacked, err := c.server.Checkouts.At(b.top, c.Base)
	if err != nil {
		return nil, err
	}
	b.unpacked = unpacked
	paths := make([]string, len(c.paths))
	for i, path := range c.paths {
		paths[i] = checkouts.Moved(path, b.top, unpacked)
	}
	if slices.Contains(paths, "") {
		// A path that is new may have been moved from anywhere.
		paths = []string{unpacked}
	}
	if b.repository, err = c.readRepository(ctx, paths, nil, earlier); err != nil {
		return nil, err
	}
	for _, app := range b.applications {
		name := finding.ObjectOf(app.object)
		b.byName[name] = append(b.byName[name], app)
	}
	return b, nil
}

// earlier returns what an Application was at the base revision, or nil if it is new.
func (b *base) earlier(app *application) *application {
	if b == nil {
		return nil
	}
	namesakes := b.byName[finding.ObjectOf(app.object)]
	file := checkouts.Moved(app.declaration.File, b.top, b.unpacked)
	i := slices.IndexFunc(namesakes, func(other *application) bool { return worktree.RealPath(other.declaration.File) == file })
	if i < 0 {
		i = slices.IndexFunc(namesakes, func(other *application) bool {
			return argocd.SameCluster(other.typed.Spec.Destination, app.typed.Spec.Destination)
		})
	}
	if i < 0 {
		return nil
	}
	return namesakes[i]
}

// addUpgrade tells the analysis of a source what the Application has deployed, if that may differ.
func (c *checker) addUpgrade(ctx context.Context, work *charts.Work, server reposerver.Environment, app *application, source *reposerver.Source) {
	if c.NewFieldsWritten {
		return
	}

	// An annotation lists the fields that are known to be new. Without a base, all else is taken to be live.
	previous, deployed := policy.PreviousOf(app.typed), source
	previous.SameSource = true
	if earlier := c.base.earlier(app); earlier != nil {
		then := server
		then.Argo, then.Checkouts = c.base.argo(), c.base.server.Checkouts
		before := reposerver.ChartLike(source, then.Read(ctx, earlier.typed))
		if before == nil || !server.Charts.RenderAlike(ctx, *before.Chart, *source.Chart) {
			unwritten := previous.Unwritten
			previous, deployed = policy.PreviousOf(earlier.typed), before
			// What was noted since the base is found again by the comparison.
			previous.Unwritten = slices.DeleteFunc(previous.Unwritten, func(f finding.Finding) bool { return !slices.Contains(unwritten, f) })
		}
	}
	if previous.SameSource && len(previous.Unwritten) == 0 {
		return
	}

	work.Previous = &analysis.Previous{
		Previous:  previous,
		FirstStep: "First fix the rules, which then let the field through, and sync once.",
		LastStep:  "Then fix the rules again, saying that the new fields are written.",
	}
	work.Deployed = func(ctx context.Context) (charts.Request, *fetch.Result) {
		if deployed == nil {
			return charts.Request{}, nil
		}
		fetched, _ := server.Charts.Fetch(ctx, *deployed.Chart) // Without a chart, what was deployed counts as not known.
		return *deployed.Chart, fetched
	}
}
