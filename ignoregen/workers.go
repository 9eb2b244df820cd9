package ignoregen

import (
	"io"
	"time"

	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/worker"
)

// Limits bound the work on one chart. A field that is zero has its default.
type Limits struct {
	// Time is for all the renders of the chart together; the default is one minute.
	Time time.Duration
	// Memory is in bytes; the default is 512 MiB. With [Workers] it bounds the worker's whole process.
	// Without them it is checked between the steps of a template, so a single step can exceed it.
	Memory int64
	// Output is the size of one render in bytes; the default is 100 MiB.
	Output int64
	// Length is the longest list or text that a template may ask a function for; the default is 5,000,000.
	Length int
}

// ErrLimit is wrapped by the error for a chart that goes past one of its [Limits], or recurses without end.
// Such an error quotes no value.
var ErrLimit = render.ErrLimit

// Workers are processes that render charts, so that a chart which takes all memory or overflows
// the stack fails alone. Use them for any chart or values that you do not trust.
//
// A worker is started when it is first needed, and does one chart after another. At a limit or
// a cancellation it is killed, and the next chart gets a new one. Workers are safe for concurrent use.
type Workers worker.Pool

// WorkerOptions say how to start [Workers].
type WorkerOptions struct {
	// Command is a program and its arguments. The program has to call [ServeWorker], and to be built
	// with the same version of this module. Most programs name themselves here.
	Command []string
	// Count is the most workers that run at once; the default is the number of CPUs.
	Count int
}

// NewWorkers starts no process yet. Call Close when you are done.
func NewWorkers(opts WorkerOptions) *Workers {
	return (*Workers)(worker.NewPool(opts.Command, opts.Count))
}

// Close ends the idle workers now, and each other one when its chart is done. It does nothing to nil Workers.
func (w *Workers) Close() {
	if w != nil {
		(*worker.Pool)(w).Close()
	}
}

// ServeWorker makes this process one of the [Workers]. Pass it standard input and output, and write
// nothing else to that output. It returns when the input ends or a chart is past a limit.
// The process must then exit, since a template may still be running.
func ServeWorker(in io.Reader, out io.Writer) error { return worker.Serve(in, out, job.Routine) }
