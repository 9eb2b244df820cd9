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
	results := make([]Out, len(items))
	errs := make([]error, len(items))
	var (
		taken  atomic.Int64
		failed atomic.Bool
		others sync.WaitGroup
	)
	// Items are taken in order, and one that is taken is finished. So all items before a failed one have been tried.
	work := func() {
		for !failed.Load() {
			i := int(taken.Add(1)) - 1
			if i >= len(items) {
				return
			}
			errs[i] = ctx.Err()
			if errs[i] == nil {
				results[i], errs[i] = convert(items[i])
			}
			if errs[i] != nil {
				failed.Store(true)
			}
		}
	}
	// This goroutine is one of the workers.
	workers := min(runtime.GOMAXPROCS(0), len(items))
	for range workers - 1 {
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
