package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// process is the host's end of one worker.
type process struct {
	command *exec.Cmd
	input   io.WriteCloser
	output  *os.File
	// crash is read only once ended is closed.
	crash      crashReport
	ended      chan struct{}
	hasGreeted bool
}

func start(command []string) (*process, error) {
	// A worker outlives the context of the job that starts it.
	cmd := exec.Command(command[0], command[1:]...) //nolint:gosec,noctx // The caller names the program.
	w := &process{command: cmd, ended: make(chan struct{})}
	cmd.Stderr = &w.crash
	cmd.WaitDelay = time.Second
	if err := w.connect(); err != nil {
		return nil, fmt.Errorf("%w to start: %w", ErrFailed, err)
	}
	go func() {
		_ = cmd.Wait() // How it ended is in its ProcessState.
		close(w.ended)
	}()
	return w, nil
}

func (w *process) connect() error {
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
func (w *process) end() {
	// These fail only for what has ended already.
	_ = w.command.Process.Kill()
	_ = w.output.Close()
	<-w.ended
}

func (w *process) hasEnded() bool {
	select {
	case <-w.ended:
		return true
	default:
		return false
	}
}

// do starts a routine in the worker. It ends the worker unless that is fit for another.
func (w *process) do(ctx context.Context, first message, host bytesFunc) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go w.watchMemory(ctx, first.Limits.Memory, func() { cancel(first.Limits.MemoryError()) })
	keepAlive := context.AfterFunc(ctx, w.end)
	last, err := w.converse(ctx, first, host)
	switch {
	case !keepAlive():
		w.end()
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, w.explainEnd(err, first.Limits)
	case last.PastLimit:
		// The template may still be running.
		w.end()
	}
	return last.result()
}

// converse answers the worker's questions, and returns its last message.
func (w *process) converse(ctx context.Context, next message, host bytesFunc) (message, error) {
	if err := w.awaitGreeting(); err != nil {
		return message{}, err
	}
	for {
		if err := send(w.input, next); err != nil {
			return message{}, err
		}
		reply, err := receive(w.output)
		if err != nil || !reply.IsQuestion {
			return reply, err
		}
		next = outcome(host(ctx, reply.Body))
	}
}

var errNoWorker = errors.New("the command does not answer as a worker of this version")

func (w *process) awaitGreeting() error {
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

// explainEnd ends a worker with which the conversation has broken off, and says why it did.
func (w *process) explainEnd(err error, limits Limits) error {
	w.end()
	switch {
	case errors.Is(err, errNoWorker):
		return fmt.Errorf("%w: %w", ErrFailed, err)
	case w.crash.says("stack overflow"):
		return fmt.Errorf("%w: it recurses without end, as over a map that holds itself", ErrLimit)
	case w.crash.says("out of memory"), w.crash.says("cannot allocate memory"):
		return limits.MemoryError()
	}
	return fmt.Errorf("%w (%s): %w", ErrFailed, w.command.ProcessState, err)
}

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
