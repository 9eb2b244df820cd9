package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
)

// ErrFailed is wrapped by the error for a worker that did not start, or ended for a reason that is not known.
var ErrFailed = errors.New("the worker process has failed")

// Pool starts workers as they are needed, and keeps them between jobs. It is safe for concurrent use.
type Pool struct {
	command []string
	// slots has a token for each job that is running.
	slots chan struct{}

	mu     sync.Mutex
	idle   []*process
	closed bool
}

// NewPool returns a pool of at most size workers, or of one for each CPU if size is not positive.
// The command has to run [Serve] on its standard input and output.
func NewPool(command []string, size int) *Pool {
	if size <= 0 {
		size = runtime.GOMAXPROCS(0)
	}
	return &Pool{command: slices.Clone(command), slots: make(chan struct{}, size)}
}

// Close ends the idle workers now, and each other one when its job is done.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.idle {
		w.end()
	}
	p.idle, p.closed = nil, true
}

func (p *Pool) run(ctx context.Context, first message, host bytesFunc) ([]byte, error) {
	if len(p.command) == 0 {
		return nil, fmt.Errorf("%w: there is no command to start it with", ErrFailed)
	}
	// An answer to a worker may need another worker. It goes on the slot of the one that waits for it.
	if ctx.Value(p) == nil {
		select {
		case p.slots <- struct{}{}:
			defer func() { <-p.slots }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	// The time runs from here, so that an input does not answer for its wait behind others.
	ctx, cancel := first.Limits.WithTime(context.WithValue(ctx, p, true))
	defer cancel()

	w, err := p.take()
	if err != nil {
		return nil, err
	}
	defer p.putBack(w)
	return w.do(ctx, first, host)
}

func (p *Pool) take() (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, fmt.Errorf("%w: the workers were closed", ErrFailed)
	}
	for len(p.idle) > 0 {
		w := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		// The system may have ended it meanwhile, and that is no fault of the next input.
		if !w.hasEnded() {
			return w, nil
		}
		w.end()
	}
	return start(p.command)
}

func (p *Pool) putBack(w *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || w.hasEnded() {
		w.end()
		return
	}
	p.idle = append(p.idle, w)
}
