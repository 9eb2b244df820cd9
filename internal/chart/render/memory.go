package render

import (
	"context"
	"errors"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// Go cannot say how much memory one goroutine holds, and the heap of the process also grows with other renders and
// with the importing program. So a growth past the limit is only a suspicion. The render then stops at its next
// checkpoint, and is weighed: what the collector frees once it has ended was its own. If that is little, it starts again.

// errWeighed ends a render so that it can be weighed.
var errWeighed = errors.New("the render was stopped to be weighed")

// scales lets one render be weighed at a time, since the heap is one for the whole process.
// Other suspects wait at their checkpoints, where they neither take memory nor free it.
var scales sync.Mutex

// convictions is how often a render must be found too heavy. Another goroutine may free much at just that time, once.
const convictions = 2

// memoryWatch watches one attempt at a render. A nil one watches nothing.
type memoryWatch struct {
	isSuspect atomic.Bool
	// heapWithRender is set, and scales is locked, once the render has stopped to be weighed.
	heapWithRender int64
	abort          context.CancelCauseFunc
}

// withinMemory calls attempt until it ends without being weighed, or has proved too heavy.
func (l Limits) withinMemory(ctx context.Context, attempt func(context.Context, *memoryWatch) error) error {
	for tooHeavy := 0; tooHeavy < convictions; {
		weight, err := l.watch(ctx, attempt)
		if !errors.Is(err, errWeighed) {
			return err
		}
		if weight > l.Memory/2 {
			tooHeavy++
		}
	}
	return l.OfProcess().MemoryError()
}

// watch makes one attempt. If its error is errWeighed, it also returns what the attempt held.
func (l Limits) watch(ctx context.Context, attempt func(context.Context, *memoryWatch) error) (weight int64, _ error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	w := &memoryWatch{abort: abort}
	go w.awaitGrowth(ctx, liveHeap(), l.Memory)

	err := attempt(ctx, w)
	if w.heapWithRender == 0 {
		return 0, err
	}
	defer scales.Unlock()
	return w.heapWithRender - collectedHeap(), context.Cause(ctx)
}

func (w *memoryWatch) awaitGrowth(ctx context.Context, lowest, limit int64) {
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for heap := lowest; heap <= lowest+limit; heap = liveHeap() {
		lowest = min(lowest, heap)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
	w.isSuspect.Store(true)
}

// checkpoint is called by the render itself, while it holds all that it has made.
func (w *memoryWatch) checkpoint() {
	if w == nil || !w.isSuspect.Load() || w.heapWithRender != 0 {
		return
	}
	scales.Lock()
	w.heapWithRender = collectedHeap()
	w.abort(errWeighed)
}

// liveHeap is what the last collection has found to be in use.
func liveHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64()) //nolint:gosec // No heap has 8 EiB.
}

func collectedHeap() int64 {
	runtime.GC()
	return liveHeap()
}
