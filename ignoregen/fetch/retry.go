package fetch

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"
)

const (
	// maxRetryAfter is the longest pause that a server gets by asking. For a longer one, the fetch fails at once.
	maxRetryAfter = 20 * time.Second
	// triesWhenCutShort is how often a download starts, if the connection breaks each time.
	triesWhenCutShort = 3
)

// busyError is for a server that has a fault of its own, or too many requests.
type busyError struct {
	host, status string
	// wait is what its Retry-After asks for, or zero.
	wait time.Duration
}

func (e busyError) Error() string {
	if e.wait == 0 {
		return fmt.Sprintf("%s answered %s", e.host, e.status)
	}
	return fmt.Sprintf("%s answered %s, and asks for a pause of %s; the limit for waiting is %s",
		e.host, e.status, e.wait.Round(time.Second), maxRetryAfter)
}

// retryPolicy is the OCI client's, except that it waits for as long as a server asks.
type retryPolicy struct{}

// Retry implements retry.Policy.
func (retryPolicy) Retry(attempt int, response *http.Response, err error) (time.Duration, error) {
	const mostPauses = 2
	pause, policyErr := retry.DefaultPolicy.Retry(attempt, response, err)
	if err != nil {
		return pause, policyErr
	}
	if isBusy, _ := retry.DefaultPredicate(response, nil); !isBusy {
		return pause, policyErr
	}
	asked := retryAfter(response.Header.Get("Retry-After"))
	if pause < 0 || asked > maxRetryAfter || asked > 0 && attempt >= mostPauses {
		return -1, busyError{host: response.Request.URL.Host, status: response.Status, wait: asked}
	}
	return max(pause, asked), nil
}

// retryAfter reads a number of seconds or a date, and returns zero for anything else.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

// wasCutShort reports whether a connection broke during a download. HTTP/2 says so only in words.
func wasCutShort(err error) bool {
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || mentions(err, "stream error")
}
