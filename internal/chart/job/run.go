package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/argobridge/argobridge/internal/chart/render"
)

// Run does the job within the limits of its options: in a worker of the pool, or here if the pool is nil.
// An error can quote the values, unless it wraps [render.ErrLimit] or [ErrWorker].
func (j *Job) Run(ctx context.Context, pool *Pool) (*Result, error) {
	if j.Chart == nil || j.Chart.Metadata == nil {
		return nil, errors.New("the chart has no Chart.yaml")
	}
	if pool != nil {
		return pool.run(ctx, j)
	}
	ctx, cancel := j.withTimeLimit(ctx)
	defer cancel()
	result, err := j.runHere(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return result, err
}

func (j *Job) withTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := j.Options.Limits.WithDefaults().Time
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w: it takes more than %s to render", render.ErrLimit, limit))
}
