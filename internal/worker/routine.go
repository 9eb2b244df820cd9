// Package worker runs what users have programmed, such as templates, in processes of its own.
//
// A [Pool] ends and replaces a process that takes too much time or memory, so that one input fails alone.
// A worker fetches nothing and reads no file. What it needs on the way, it asks of the process that started it, its host.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrLimit is wrapped by the error for work that goes past a limit. Such an error quotes no value.
var ErrLimit = errors.New("it is past a limit")

// Limits bound one run of a routine. Memory is in bytes.
type Limits struct {
	Time   time.Duration
	Memory int64
}

// WithDefaults returns the limits with a default for each that is not positive.
func (l Limits) WithDefaults() Limits {
	return Limits{Time: cmp.Or(max(l.Time, 0), time.Minute), Memory: cmp.Or(max(l.Memory, 0), 512<<20)}
}

// WithTime returns a context whose cause, once the time is over, is an [ErrLimit].
func (l Limits) WithTime(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := l.WithDefaults().Time
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w: it takes more than %s to render", ErrLimit, limit))
}

// MemoryError is the error for work that is past the limit on memory.
func (l Limits) MemoryError() error {
	return fmt.Errorf("%w: it takes more than %s to render", ErrLimit, SizeText(l.Memory))
}

// SizeText spells a number of bytes for a message.
func SizeText(size int64) string {
	if size%(1<<20) != 0 {
		return fmt.Sprintf("%d bytes", size)
	}
	return fmt.Sprintf("%d MiB", size>>20)
}

// Ask puts a question to the host. Of an error, only the text arrives.
type Ask[Question, Answer any] func(context.Context, Question) (Answer, error)

// Routine is a function that can run in a worker. All four of its types have to pass through [Marshal].
type Routine[In, Out, Question, Answer any] struct {
	Name string
	Do   func(context.Context, In, Ask[Question, Answer]) (Out, error)
}

// Runner says where routines run, and within what. The zero value runs them in this process, where only their time is limited.
type Runner struct {
	Pool *Pool
	Limits
}

// Run runs the routine in a worker. It runs here if there is no pool, or if the pool's program does not serve it.
func (r Routine[In, Out, Question, Answer]) Run(ctx context.Context, on Runner, in In, host Ask[Question, Answer]) (Out, error) {
	if on.Pool != nil {
		out, err := typed[In, Out](func(ctx context.Context, body []byte) ([]byte, error) {
			return on.Pool.run(ctx, message{Routine: r.Name, Limits: on.WithDefaults(), Body: body}, encoded(host))
		})(ctx, in)
		if !errors.Is(err, errNotServed) {
			return out, err
		}
	}
	ctx, cancel := on.WithTime(ctx)
	defer cancel()
	// Nothing can interrupt a template that loops without output, so it is left behind at the limit.
	var out, none Out
	done := make(chan error, 1)
	go func() {
		var err error
		out, err = r.guarded(ctx, in, host)
		done <- err
	}()
	select {
	case err := <-done:
		return out, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func (r Routine[In, Out, Question, Answer]) guarded(ctx context.Context, in In, host Ask[Question, Answer]) (out Out, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the input broke the renderer: %v", cause)
		}
	}()
	return r.Do(ctx, in, host)
}

// Served is any [Routine].
type Served interface {
	name() string
	serve(ctx context.Context, in []byte, host bytesFunc) ([]byte, error)
}

func (r Routine[In, Out, Question, Answer]) name() string { return r.Name }

func (r Routine[In, Out, Question, Answer]) serve(ctx context.Context, in []byte, host bytesFunc) ([]byte, error) {
	return encoded(func(ctx context.Context, in In) (Out, error) {
		return r.guarded(ctx, in, typed[Question, Answer](host))
	})(ctx, in)
}

// bytesFunc is a routine or a question as the pipes see it.
type bytesFunc = Ask[[]byte, []byte]

func encoded[In, Out any](f Ask[In, Out]) bytesFunc {
	return func(ctx context.Context, body []byte) ([]byte, error) {
		var in In
		if err := Unmarshal(body, &in); err != nil {
			return nil, err
		}
		out, err := f(ctx, in)
		if err != nil {
			return nil, err
		}
		return Marshal(out)
	}
}

func typed[In, Out any](f bytesFunc) Ask[In, Out] {
	return func(ctx context.Context, in In) (out Out, err error) {
		body, err := Marshal(in)
		if err == nil {
			body, err = f(ctx, body)
		}
		if err == nil {
			err = Unmarshal(body, &out)
		}
		return out, err
	}
}
