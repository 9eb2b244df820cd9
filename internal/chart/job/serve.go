package job

import (
	"context"
	"errors"
	"io"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/argobridge/argobridge/internal/chart/render"
)

// maxStackBytes is far more than templates need, and ends a recursion without end before it takes the memory.
const maxStackBytes = 64 << 20

// Serve is the worker's side: it does one job after another, until its input ends or a job is past a limit.
// It changes the settings of the whole process, and may return while a template still runs.
func Serve(in io.Reader, out io.Writer) error {
	debug.SetMaxStack(maxStackBytes)
	// Little stays from one job to the next, so with the default the collector would run all the time.
	debug.SetGCPercent(400)
	if _, err := io.WriteString(out, greeting); err != nil {
		return err
	}

	// The input is read during a job too, so that a worker does not outlive its host.
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	s := &server{messages: make(chan toWorker), replies: make(chan toHost), out: out}
	go func() { stop(s.read(ctx, in)) }()

	for {
		select {
		case <-ctx.Done():
			if errors.Is(context.Cause(ctx), io.EOF) {
				return nil
			}
			return context.Cause(ctx)
		case message := <-s.messages:
			if err := s.serveJob(ctx, message.Job); err != nil && ctx.Err() == nil {
				return err
			}
		}
	}
}

// server passes messages between the pipes and the goroutine of the job.
type server struct {
	messages chan toWorker
	replies  chan toHost
	out      io.Writer
}

func (s *server) read(ctx context.Context, in io.Reader) error {
	for {
		message, err := receive[toWorker](in)
		if err != nil {
			return err
		}
		select {
		case s.messages <- message:
		case <-ctx.Done():
			return nil
		}
	}
}

// serveJob returns an error if the process can do no further job.
func (s *server) serveJob(ctx context.Context, wire *wireJob) error {
	if wire == nil {
		return errors.New("the host has sent an answer in place of a job")
	}
	j := wire.job()
	j.Host = s.host(ctx, wire)
	limits := j.Options.Limits.WithDefaults()
	// This process holds nothing but the job, so there is no need to find out whose the memory is.
	j.Options.MemoryIsWatched = true
	// The collector has to act before the limit, so that garbage does not count against the chart.
	debug.SetMemoryLimit(limits.Memory / 4 * 3)
	go func() { s.reply(ctx, outcome(j.runHere(ctx))) }()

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
			if err := send(s.out, reply); err != nil || reply.Result != nil || reply.Failure != "" {
				return err
			}
		}
	}
}

func outcome(result *Result, err error) toHost {
	if err != nil {
		failure := toHost{Failure: err.Error(), PastLimit: errors.Is(err, render.ErrLimit)}
		if template, isTemplates := errors.AsType[*render.TemplateError](err); isTemplates {
			failure.Lookups = template.Lookups
		}
		return failure
	}
	return toHost{Result: result}
}

// memoryInUse is what the process has taken from the system and not given back.
func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64()) //nolint:gosec // No process has 8 EiB.
}

// host returns functions that put each question to the real host.
func (s *server) host(ctx context.Context, wire *wireJob) Host {
	host := Host{Deployed: func(context.Context) *Job {
		answer, _ := s.ask(ctx, toHost{NeedDeployed: true}) // Without an answer, what was deployed is not known.
		return answer.Job.job()
	}}
	if wire.HasLookup {
		host.Lookup = func(_ context.Context, query render.Query) ([]map[string]any, error) {
			answer, err := s.ask(ctx, toHost{Lookup: &query})
			return answer.Objects, err
		}
	}
	if wire.HasPostRender {
		host.PostRender = func(objects []map[string]any) ([]map[string]any, error) {
			answer, err := s.ask(ctx, toHost{PostRender: &objects})
			return answer.Objects, err
		}
	}
	return host
}

func (s *server) reply(ctx context.Context, reply toHost) {
	select {
	case s.replies <- reply:
	case <-ctx.Done():
	}
}

func (s *server) ask(ctx context.Context, question toHost) (toWorker, error) {
	s.reply(ctx, question)
	select {
	case <-ctx.Done():
		return toWorker{}, ctx.Err()
	case answer := <-s.messages:
		if answer.Failure != "" {
			return answer, errors.New(answer.Failure)
		}
		return answer, nil
	}
}
