package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

// stallError is for a server that has sent nothing for too long.
type stallError struct{ limit time.Duration }

func (e stallError) Error() string {
	return fmt.Sprintf("the server has sent nothing for %s, which is the limit", e.limit)
}

// Is lets a stall count as running out of time. It does not unwrap to
// that error, which the transport would take for a reason to try again.
func (stallError) Is(target error) bool { return target == context.DeadlineExceeded }

// watchdog ends a context if a wait for the server takes longer than its limit.
type watchdog struct {
	limit  time.Duration
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

// watchForStall starts the first wait. The caller has to call release.
func watchForStall(ctx context.Context, limit time.Duration) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() { cancel(stallError{limit}) })
	return ctx, &watchdog{limit: limit, timer: timer, cancel: cancel}
}

func (w *watchdog) restart() { w.timer.Reset(w.limit) }
func (w *watchdog) pause()   { w.timer.Stop() }

func (w *watchdog) release() {
	w.pause()
	w.cancel(nil)
}

// orCause returns why the context has ended in place of an error that only follows from that.
func orCause(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// stallTransport watches each wait for a response, and for the next bytes of its body.
type stallTransport struct {
	next  http.RoundTripper
	limit time.Duration
}

// RoundTrip implements http.RoundTripper.
func (t stallTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, dog := watchForStall(request.Context(), t.limit)
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		defer dog.release()
		return nil, orCause(ctx, err)
	}
	dog.pause()
	response.Body = watchedBody{
		ReadCloser: response.Body,
		dog:        dog,
		explain:    func(err error) error { return orCause(ctx, err) },
	}
	return response, nil
}

type watchedBody struct {
	io.ReadCloser
	dog     *watchdog
	explain func(error) error
}

func (b watchedBody) Read(into []byte) (int, error) {
	b.dog.restart()
	defer b.dog.pause()
	n, err := b.ReadCloser.Read(into)
	return n, b.explain(err)
}

func (b watchedBody) Close() error {
	defer b.dog.release()
	return b.ReadCloser.Close()
}
