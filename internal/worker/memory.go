package worker

import (
	"context"
	"fmt"
	"os"
	"time"
)

// memoryInterval is how often a worker's memory is looked at.
const memoryInterval = 10 * time.Millisecond

// watchMemory calls pastLimit if the worker has more than the limit. A worker watches itself too, but it
// cannot while one huge copy holds up its runtime. This needs /proc, and does nothing where there is none.
func (w *process) watchMemory(ctx context.Context, limit int64, pastLimit func()) {
	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		var all, resident, shared int64
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", w.command.Process.Pid))
		if err == nil {
			_, err = fmt.Sscan(string(text), &all, &resident, &shared)
		}
		if err != nil {
			return
		}
		if (resident-shared)*int64(os.Getpagesize()) > limit {
			pastLimit()
			return
		}
	}
}
