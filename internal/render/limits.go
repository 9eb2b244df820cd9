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
	// maxHeapGrowth applies to the whole process, because Go cannot say what one render holds.
	maxHeapGrowth = 512 << 20
	// maxCount bounds the lists and texts that a template asks for by their size.
	maxCount = 5_000_000
	// maxNesting bounds the depth of a value that a template copies.
	maxNesting = 200
)

// ErrLimit is wrapped by the error for a chart that goes past a limit.
var ErrLimit = errors.New("the chart is past a limit")

// awaitWithinLimits waits for a render, and cancels it if it takes too much time or memory.
// A template cannot be interrupted, so it runs on until its next checkpoint or steered call.
func awaitWithinLimits(ctx context.Context, abort context.CancelCauseFunc, done <-chan error) error {
	started := time.Now()
	heapBefore := liveHeap()
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			if ctx.Err() != nil {
				return context.Cause(ctx) // The cause says more than the error of the template that it stopped.
			}
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
			if time.Since(started) > maxRenderTime {
				abort(fmt.Errorf("%w: it takes more than %s to render", ErrLimit, maxRenderTime))
			} else if liveHeap() > heapBefore+maxHeapGrowth {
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

// checkCount ends the render, and returns ErrLimit, unless a template may make a list or a text of that size.
func (s *steering) checkCount(count float64) error {
	if math.Abs(count) > maxCount {
		s.abort(fmt.Errorf("%w: it asks for a list or a text of more than %d elements", ErrLimit, maxCount))
		return ErrLimit
	}
	return nil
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

// limitCount returns count if it is within the limit. If not, it ends the render and returns 0.
func (s *steering) limitCount(count int) int {
	if err := s.checkCount(float64(count)); err != nil {
		return 0
	}
	return count
}

// Until is the real function, within the limit.
func (s *steering) Until(count int) (any, error) { return callReal("until", s.limitCount(count)) }

// UntilStep is the real function, within the limit.
func (s *steering) UntilStep(start, stop, step int) (any, error) {
	stride := math.Abs(float64(step))
	length := (float64(stop) - float64(start)) / max(stride, 1)
	if err := s.checkCount(length); err != nil {
		return nil, err
	}
	// Near the largest int, the real function's counter wraps around and the list never ends.
	// Scaled like this, a bound or a step passes the limit well before it gets there.
	const scale = 1e11
	if err := s.checkCount(max(math.Abs(float64(stop)), stride) / scale); err != nil {
		return nil, err
	}
	return callReal("untilStep", start, stop, step)
}

// Seq is the real function, within the limit.
func (s *steering) Seq(bounds ...int) (any, error) {
	args := make([]any, len(bounds))
	for i, bound := range bounds {
		args[i] = s.limitCount(bound)
	}
	return callReal("seq", args...)
}

// Repeat is the real function, within the limit.
func (s *steering) Repeat(count int, text string) string {
	if err := s.checkCount(float64(count) * float64(len(text))); err != nil {
		return ""
	}
	return strings.Repeat(text, count)
}
