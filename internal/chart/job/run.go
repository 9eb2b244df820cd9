package job

import (
	"context"
	"errors"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/worker"
)

// Routine is what a worker has to serve for jobs.
var Routine = worker.Routine[*wireJob, outcome, question, answer]{Name: "chart", Do: serve}

// Run does the job within the limits of its options: in a worker of the pool, or here if the pool is nil.
// An error can quote the values, unless it wraps [worker.ErrLimit] or [worker.ErrFailed].
func (j *Job) Run(ctx context.Context, pool *worker.Pool) (*Result, error) {
	if j.Chart == nil || j.Chart.Metadata == nil {
		return nil, errors.New("the chart has no Chart.yaml")
	}
	limits := j.Options.Limits.OfProcess()
	if pool != nil {
		out, err := Routine.Run(ctx, worker.Runner{Pool: pool, Limits: limits}, wireJobOf(j), j.Host.answer)
		if out.Failure != nil {
			return nil, out.Failure
		}
		return out.Result, err
	}
	ctx, cancel := limits.WithTime(ctx)
	defer cancel()
	result, err := j.runHere(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return result, err
}

func (h Host) answer(ctx context.Context, q question) (a answer, err error) {
	switch {
	case q.Lookup != nil:
		a.Objects, err = h.Lookup(ctx, *q.Lookup)
	case q.PostRender != nil:
		a.Objects, err = h.PostRender(ctx, *q.PostRender)
	case h.Deployed != nil:
		a.Deployed = wireJobOf(h.Deployed(ctx))
	}
	return a, err
}

// serve is the worker's side of a job.
func serve(ctx context.Context, wire *wireJob, ask worker.Ask[question, answer]) (outcome, error) {
	j := wire.job()
	// This process holds nothing but the job, so there is no need to find out whose the memory is.
	j.Options.MemoryIsWatched = true
	j.Host.Deployed = func(ctx context.Context) *Job {
		a, _ := ask(ctx, question{}) // Without an answer, what was deployed is not known.
		return a.Deployed.job()
	}
	if wire.HasLookup {
		j.Host.Lookup = func(ctx context.Context, query render.Query) ([]map[string]any, error) {
			a, err := ask(ctx, question{Lookup: &query})
			return a.Objects, err
		}
	}
	if wire.HasPostRender {
		j.Host.PostRender = func(ctx context.Context, objects []map[string]any) ([]map[string]any, error) {
			a, err := ask(ctx, question{PostRender: &objects})
			return a.Objects, err
		}
	}
	result, err := j.runHere(ctx)
	if template, isTemplates := errors.AsType[*render.TemplateError](err); isTemplates && !errors.Is(err, worker.ErrLimit) {
		return outcome{Failure: &render.TemplateError{Text: err.Error(), Lookups: template.Lookups}}, nil
	}
	return outcome{Result: result}, err
}
