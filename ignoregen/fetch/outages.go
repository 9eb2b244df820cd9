package fetch

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"
)

// maxOutage bounds what a Retry-After can ask for, and is how long an outage is known without anyone asking again.
const maxOutage = 10 * time.Minute

// outages remembers the servers that have stalled or were busy, so that each caller does not wait for them in turn.
// An answer, even a refusal, is no outage.
type outages struct {
	// duration is how long one lasts, unless the server has asked for longer.
	duration time.Duration

	mu    sync.Mutex
	known map[cacheKey]outage
}

type outage struct {
	err   error
	until time.Time
}

// ask calls request unless the server under key is known to be out. It tries again if a download is cut short.
func ask[T any](ctx context.Context, o *outages, key cacheKey, request func() (T, error)) (T, error) {
	var value T
	if err := o.admit(key); err != nil {
		return value, err
	}
	var err error
	for range triesWhenCutShort {
		if value, err = request(); !wasCutShort(err) {
			break
		}
	}
	o.record(key, orCause(ctx, err))
	return value, err
}

// admit returns the error of an outage that lasts. Once it is over, one caller finds out for all.
func (o *outages) admit(key cacheKey) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	known, isKnown := o.known[key]
	switch {
	case !isKnown:
		return nil
	case time.Now().Before(known.until):
		return known.err
	}
	o.known[key] = outage{err: known.err, until: time.Now().Add(o.duration)}
	return nil
}

func (o *outages) record(key cacheKey, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var busy busyError
	if !errors.As(err, &busy) && !errors.As(err, new(stallError)) && !errors.As(err, new(timeoutError)) {
		delete(o.known, key)
		return
	}
	maps.DeleteFunc(o.known, func(_ cacheKey, old outage) bool { return time.Since(old.until) > maxOutage })
	o.known[key] = outage{err: err, until: time.Now().Add(max(o.duration, min(busy.wait, maxOutage)))}
}
