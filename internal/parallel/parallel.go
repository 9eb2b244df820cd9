// Package parallel spreads work that needs only the CPU over all cores.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Map converts each item, and keeps their order. It stops at a failure, and
// returns the error that a loop over the items would have met first.
func Map[In, Out any](ctx context.Context, items []In, convert func(In) (Out, error)) ([]Out, error) {
	results, errs := make([]Out, len(items)), make([]error, len(items))
	var (
		taken  atomic.Int64
		failed atomic.Bool
		others sync.WaitGroup
	)
	work := func() {
		for !failed.Load() {
			i := int(taken.Add(1)) - 1
			if i >= len(items) {
				return
			}
			if errs[i] = ctx.Err(); errs[i] == nil {
				results[i], errs[i] = convert(items[i])
			}
			if errs[i] != nil {
				failed.Store(true)
			}
		}
	}
	for range min(runtime.GOMAXPROCS(0), len(items)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}
