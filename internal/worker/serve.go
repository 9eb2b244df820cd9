package worker

import (
	"context"
	"errors"
	"io"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"
)

// maxStackBytes is far more than templates need, and ends a recursion without end before it takes the memory.
const maxStackBytes = 64 << 20

// Serve is the worker's side: it runs one routine after another, until its input ends or one is past a limit.
// It changes the settings of the whole process, and may return while a template still runs.
func Serve(in io.Reader, out io.Writer, routines ...Served) error {
	debug.SetMaxStack(maxStackBytes)
	// Little stays from one job to the next, so with the default the collector would run all the time.
	debug.SetGCPercent(400)
	if _, err := io.WriteString(out, greeting); err != nil {
		return err
	}

	// The input is read during a job too, so that a worker does not outlive its host.
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	s := &server{messages: make(chan message), replies: make(chan message), out: out}
	go func() { stop(s.read(ctx, in)) }()

	for {
		select {
		case <-ctx.Done():
			if errors.Is(context.Cause(ctx), io.EOF) {
				return nil
			}
			return context.Cause(ctx)
		case first := <-s.messages:
			if err := s.run(ctx, first, routines); err != nil && ctx.Err() == nil {
				return err
			}
		}
	}
}

// server passes messages between the pipes and the goroutine of the job.
type server struct {
	messages chan message
	replies  chan message
	out      io.Writer
}

func (s *server) read(ctx context.Context, in io.Reader) error {
	for {
		next, err := receive(in)
		if err != nil {
			return err
		}
		select {
		case s.messages <- next:
		case <-ctx.Done():
			return nil
		}
	}
}

// run returns an error if the process can run no further routine.
func (s *server) run(ctx context.Context, first message, routines []Served) error {
	i := slices.IndexFunc(routines, func(r Served) bool { return r.name() == first.Routine })
	if i < 0 {
		return send(s.out, message{NotServed: true})
	}
	limits := first.Limits
	// The collector has to act before the limit, so that garbage does not count.
	debug.SetMemoryLimit(limits.Memory / 4 * 3)
	go func() { s.reply(ctx, outcome(routines[i].serve(ctx, first.Body, s.ask))) }()

	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
			if memoryInUse() > limits.Memory {
				return errors.Join(limits.MemoryError(), send(s.out, outcome(nil, limits.MemoryError())))
			}
		case reply := <-s.replies:
			if err := send(s.out, reply); err != nil || !reply.IsQuestion {
				return err
			}
		}
	}
}

// memoryInUse is what the process has taken from the system and not given back.
func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64()) //nolint:gosec // No process has 8 EiB.
}

func (s *server) reply(ctx context.Context, reply message) {
	select {
	case s.replies <- reply:
	case <-ctx.Done():
	}
}

func (s *server) ask(ctx context.Context, question []byte) ([]byte, error) {
	s.reply(ctx, message{IsQuestion: true, Body: question})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case answer := <-s.messages:
		return answer.result()
	}
}
