package render

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
)

const (
	maxRenderTime  = time.Minute
	maxOutputBytes = 100 << 20
	// maxHeapGrowth is of the whole process: Go cannot say what one render holds.
	maxHeapGrowth = 512 << 20
	// maxCount bounds the lists and texts that a template asks for by their size.
	maxCount   = 5_000_000
	maxNesting = 200
)

// ErrLimit is wrapped by the error for a chart that goes past a limit.
var ErrLimit = errors.New("the chart is past a limit")

// await waits for a render, and cancels it at a limit. A template cannot be
// interrupted, so it runs on until its next loop or steered call.
func await(ctx context.Context, abort context.CancelCauseFunc, done <-chan error) error {
	started, heap := time.Now(), liveHeap()
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			if ctx.Err() == nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
			if time.Since(started) > maxRenderTime {
				abort(fmt.Errorf("%w: it takes more than %s to render", ErrLimit, maxRenderTime))
			} else if liveHeap() > heap+maxHeapGrowth {
				abort(fmt.Errorf("%w: it takes more than %d MiB to render", ErrLimit, maxHeapGrowth>>20))
			}
		}
	}
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// allows ends the render unless a template may make a list or a text of that size.
func (s *steering) allows(count float64) bool {
	if math.Abs(count) > maxCount {
		s.abort(fmt.Errorf("%w: it asks for a list or a text of more than %d elements", ErrLimit, maxCount))
		return false
	}
	return true
}

// isTooDeep finds a map that holds itself, which would overflow the stack of whatever follows it.
func isTooDeep(value any, depth int) bool {
	var children iter.Seq[any]
	switch value := value.(type) {
	case map[string]any:
		children = maps.Values(value)
	case chartutil.Values:
		children = maps.Values(value)
	case []any:
		children = slices.Values(value)
	default:
		return false
	}
	for child := range children {
		if depth >= maxNesting || isTooDeep(child, depth+1) {
			return true
		}
	}
	return false
}

// bounded returns count, or 0 if that ends the render.
func (s *steering) bounded(count int) int {
	if !s.allows(float64(count)) {
		return 0
	}
	return count
}

func (s *steering) Until(count int) (any, error) { return callReal("until", s.bounded(count)) }

func (s *steering) UntilStep(start, stop, step int) (any, error) {
	// Near the largest int, the real function's counter wraps around and never ends.
	if !s.allows((float64(stop)-float64(start))/max(math.Abs(float64(step)), 1)) || !s.allows(max(math.Abs(float64(stop)), math.Abs(float64(step)))/1e11) {
		return nil, ErrLimit
	}
	return callReal("untilStep", start, stop, step)
}

func (s *steering) Seq(bounds ...int) (any, error) {
	args := make([]any, len(bounds))
	for i, bound := range bounds {
		args[i] = s.bounded(bound)
	}
	return callReal("seq", args...)
}

func (s *steering) Repeat(count int, text string) string {
	if !s.allows(float64(count) * float64(len(text))) {
		return ""
	}
	return strings.Repeat(text, count)
}
