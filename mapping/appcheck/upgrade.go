package appcheck

import (
	"context"
	"errors"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/charts"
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
	earlier, unpacked, err := c.checkouts.At(b.top, c.Base)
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
	if b.repository, err = readRepository(ctx, paths, nil, earlier); err != nil {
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
			return policy.SameCluster(other.typed.Spec.Destination, app.typed.Spec.Destination)
		})
	}
	if i < 0 {
		return nil
	}
	return namesakes[i]
}

// addUpgrade tells the analysis of a source what the Application has deployed, if that may differ.
func (r *renderRun) addUpgrade(ctx context.Context, work *charts.Work, source argov1.ApplicationSource, request charts.Request) {
	if r.NewFieldsWritten {
		return
	}
	// An annotation lists the fields that are known to be new. Without a base, all else is taken to be live.
	existing, deployed, unwritten := r.app, &request, policy.Unwritten(r.app.typed)
	if earlier := r.base.earlier(r.app); earlier != nil {
		if before := r.earlierRequest(ctx, earlier, source); before == nil || !r.renderer.RenderAlike(ctx, *before, request) {
			existing, deployed = earlier, before
			// What was noted since the base is found again by the comparison.
			unwritten = slices.DeleteFunc(unwritten, func(f finding.Finding) bool {
				return !slices.Contains(policy.Unwritten(earlier.typed), f)
			})
		}
	}
	if existing == r.app && len(unwritten) == 0 {
		return
	}
	work.Previous = &analysis.Previous{
		Unwritten: unwritten,
		FirstStep: "First fix the rules, which then let the field through, and sync once.",
		LastStep:  "Then fix the rules again, saying that the new fields are written.",
	}
	for _, rule := range existing.typed.Spec.IgnoreDifferences {
		work.Previous.Rules = append(work.Previous.Rules, analysis.Rule(rule))
	}
	work.Deployed = func(ctx context.Context) (charts.Request, *fetch.Result) {
		if deployed == nil {
			return charts.Request{}, nil
		}
		fetched, _ := r.renderer.Fetch(ctx, *deployed) // Without a chart, what was deployed counts as not known.
		return *deployed, fetched
	}
}

// earlierRequest returns the chart that a source was at the base revision, or nil if that is not known.
func (r *renderRun) earlierRequest(ctx context.Context, earlier *application, source argov1.ApplicationSource) *charts.Request {
	candidates := slices.Clone(earlier.typed.Spec.GetSources())
	isSame := func(other argov1.ApplicationSource) bool {
		return other.Chart == source.Chart && other.Path == source.Path && other.Name == source.Name
	}
	if slices.ContainsFunc(candidates, isSame) {
		candidates = slices.DeleteFunc(candidates, func(other argov1.ApplicationSource) bool { return !isSame(other) })
	}
	for _, candidate := range candidates {
		if part, err := r.read(ctx, r.base.repository, earlier, candidate); err == nil && part.Chart != nil {
			return part.Chart
		}
	}
	return nil
}
