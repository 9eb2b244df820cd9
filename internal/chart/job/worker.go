package job

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/argobridge/argobridge/internal/chart/render"
)

// worker is the host's end of one process.
type worker struct {
	command *exec.Cmd
	input   io.WriteCloser
	output  *os.File
	// crash is read only once ended is closed.
	crash      crashReport
	ended      chan struct{}
	hasGreeted bool
}

func startWorker(command []string) (*worker, error) {
	// A worker outlives the context of the job that starts it.
	process := exec.Command(command[0], command[1:]...) //nolint:gosec,noctx // The caller names the program.
	w := &worker{command: process, ended: make(chan struct{})}
	process.Stderr = &w.crash
	process.WaitDelay = time.Second
	if err := w.start(); err != nil {
		return nil, fmt.Errorf("%w to start: %w", ErrWorker, err)
	}
	go func() {
		_ = process.Wait() // How it ended is in its ProcessState.
		close(w.ended)
	}()
	return w, nil
}

func (w *worker) start() error {
	// Wait would close the pipe of StdoutPipe, perhaps before a worker's last message has been read.
	output, workersEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer workersEnd.Close()
	w.output, w.command.Stdout = output, workersEnd
	if w.input, err = w.command.StdinPipe(); err == nil {
		err = w.command.Start()
	}
	if err != nil {
		return errors.Join(err, output.Close())
	}
	return nil
}

// end kills the process, and waits until its memory is free. It may be called more than once.
func (w *worker) end() {
	// These fail only for what has ended already.
	_ = w.command.Process.Kill()
	_ = w.output.Close()
	<-w.ended
}

func (w *worker) hasEnded() bool {
	select {
	case <-w.ended:
		return true
	default:
		return false
	}
}

// do gives the worker a job. It ends the worker unless that is fit for another.
func (w *worker) do(ctx context.Context, j *Job) (*Result, error) {
	limits := j.Options.Limits.WithDefaults()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go w.watchMemory(ctx, limits.Memory, func() { cancel(limits.MemoryError()) })

	keepAlive := context.AfterFunc(ctx, w.end)
	last, err := w.converse(ctx, j)
	switch {
	case !keepAlive():
		w.end()
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, w.explainEnd(err, limits)
	case last.PastLimit:
		// The template may still be running.
		w.end()
		return nil, limitError(last.Failure)
	case last.Result == nil:
		return nil, &render.TemplateError{Text: last.Failure, Lookups: last.Lookups}
	}
	return last.Result, nil
}

// converse answers the worker's questions, and returns its last message.
func (w *worker) converse(ctx context.Context, j *Job) (toHost, error) {
	if err := w.awaitGreeting(); err != nil {
		return toHost{}, err
	}
	next := toWorker{Job: wireJobOf(j)}
	for {
		if err := send(w.input, next); err != nil {
			return toHost{}, err
		}
		message, err := receive[toHost](w.output)
		switch {
		case err != nil:
			return toHost{}, err
		case message.Lookup != nil:
			next = answerWith(j.Host.Lookup(ctx, *message.Lookup))
		case message.PostRender != nil:
			next = answerWith(j.Host.PostRender(*message.PostRender))
		case message.NeedDeployed && j.Host.Deployed != nil:
			next = toWorker{Job: wireJobOf(j.Host.Deployed(ctx))}
		case message.NeedDeployed:
			next = toWorker{}
		default:
			return message, nil
		}
	}
}

var errNoWorker = errors.New("the command does not answer as a worker of this version")

func (w *worker) awaitGreeting() error {
	if w.hasGreeted {
		return nil
	}
	heard := make([]byte, len(greeting))
	if _, err := io.ReadFull(w.output, heard); err != nil || string(heard) != greeting {
		return errNoWorker
	}
	w.hasGreeted = true
	return nil
}

func answerWith(objects []map[string]any, err error) toWorker {
	if err != nil {
		return toWorker{Failure: err.Error()}
	}
	return toWorker{Objects: objects}
}

// explainEnd ends a worker with which the conversation has broken off, and says why it did.
func (w *worker) explainEnd(err error, limits render.Limits) error {
	w.end()
	switch {
	case errors.Is(err, errNoWorker):
		return fmt.Errorf("%w: %w", ErrWorker, err)
	case w.crash.says("stack overflow"):
		return fmt.Errorf("%w: it recurses without end, as over a map that holds itself", render.ErrLimit)
	case w.crash.says("out of memory"), w.crash.says("cannot allocate memory"):
		return limits.MemoryError()
	}
	return fmt.Errorf("%w (%s): %w", ErrWorker, w.command.ProcessState, err)
}

// limitError is a [render.ErrLimit] from another process.
type limitError string

func (e limitError) Error() string { return string(e) }
func (e limitError) Unwrap() error { return render.ErrLimit }

// crashReport keeps the reason that Go's runtime prints for a crash. The rest of a
// worker's standard error is dropped, since Helm's warnings can quote values.
type crashReport struct {
	// last is the end of the text so far, or the text from just before the reason.
	last []byte
}

const (
	crashMark = "fatal error: "
	// crashBytes is enough for the mark and a reason.
	crashBytes = 256
)

func (c *crashReport) Write(text []byte) (int, error) {
	c.last = append(c.last, text...)
	start := bytes.Index(c.last, []byte(crashMark))
	if start < 0 {
		start = max(0, len(c.last)-len(crashMark))
	}
	c.last = c.last[start:min(len(c.last), start+crashBytes)]
	return len(text), nil
}

func (c *crashReport) says(reason string) bool { return bytes.Contains(c.last, []byte(reason)) }
