package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// The reasons for which [Fetcher.Fetch] can fail, to be tested with [errors.Is].
//
// An error has at most one of them, and the reason of a subchart counts as that
// of its parent. Other failures have none: among them are a server error, a
// failed TLS handshake, a wrong pinned digest and a chart that does not parse.
var (
	// ErrNotFound means that the repository, its index, the chart or the version does not exist,
	// or that the chart is not local and [Options.Offline] is set.
	ErrNotFound = errors.New("not found")

	// ErrUnauthorized means that the server wants credentials or refused those given, or that
	// a local file may not be read. To hide which private repositories exist, some servers
	// answer this way for one that is missing, and others report one that is private as missing.
	ErrUnauthorized = errors.New("not authorized")

	// ErrLimit means that a chart, an index, a manifest or a Git repository is too large, or that there are too many
	// tags, redirects, nested directories or nested subcharts. Running out of time is not such a
	// limit: it gives [context.DeadlineExceeded].
	ErrLimit = errors.New("limit exceeded")
)

// reasonError attaches one of the exported reasons to an error, and leaves its message as it is.
type reasonError struct {
	reason error
	cause  error
}

func (e *reasonError) Error() string   { return e.cause.Error() }
func (e *reasonError) Unwrap() []error { return []error{e.reason, e.cause} }

// withReason makes errors.Is(err, reason) true. It returns err itself if either is nil, or if err has a reason.
func withReason(reason, err error) error {
	var existing *reasonError
	if err == nil || reason == nil || errors.As(err, &existing) {
		return err
	}
	return &reasonError{reason: reason, cause: err}
}

// errorf is fmt.Errorf for an error whose reason is known.
func errorf(reason error, format string, args ...any) error {
	return withReason(reason, fmt.Errorf(format, args...))
}

// timeoutError is for a fetch that is past [Options.Timeout].
type timeoutError struct{ limit time.Duration }

func (e timeoutError) Error() string {
	return fmt.Sprintf("%v: the limit for one fetch is %s", context.DeadlineExceeded, e.limit)
}

func (timeoutError) Unwrap() error { return context.DeadlineExceeded }

// urlQuery finds the query of a URL, which may be a token or a signature.
var urlQuery = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*[^\s":]`)

// withoutQueries is an error whose message shows no URL's query.
type withoutQueries struct{ cause error }

func (e withoutQueries) Error() string { return urlQuery.ReplaceAllString(e.cause.Error(), "$1") }
func (e withoutQueries) Unwrap() error { return e.cause }

// fetchError is what leaves the package: it names the source, and the limit if time has run out.
func fetchError(ctx context.Context, source Source, err error) error {
	if cause := context.Cause(ctx); errors.As(cause, new(timeoutError)) {
		err = cause
	}
	return withoutQueries{fmt.Errorf("fetching %s: %w", strings.TrimSpace(source.URL+" "+source.Chart), err)}
}

// tooLarge is the error for something that passes a limit in bytes.
func tooLarge(what string, limit int64) error {
	return errorf(ErrLimit, "%s is larger than the limit of %d MiB", what, limit>>20)
}

// reasonOfStatus returns the reason for an HTTP status, or nil if it has none.
func reasonOfStatus(status int) error {
	switch status {
	case http.StatusNotFound, http.StatusGone:
		return ErrNotFound
	case http.StatusUnauthorized, http.StatusForbidden:
		return ErrUnauthorized
	}
	return nil
}

// fileError gives a reason to an error of a file system. It must not be given an error
// of the network, where the same error numbers mean something else.
func fileError(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return withReason(ErrNotFound, err)
	case errors.Is(err, fs.ErrPermission):
		return withReason(ErrUnauthorized, err)
	case errors.Is(err, syscall.ELOOP):
		return withReason(ErrLimit, err)
	}
	return err
}

// loaderError gives a reason to an error of Helm's loader, which reports its own size limits only as text.
func loaderError(err error) error {
	if mentions(err, "is larger than the maximum") {
		return withReason(ErrLimit, err)
	}
	return err
}

// registryError gives a reason to an error of the OCI client.
func registryError(err error) error {
	var response *errcode.ErrorResponse
	switch {
	case errors.As(err, &response):
		return withReason(reasonOfStatus(response.StatusCode), err)
	case errors.Is(err, errdef.ErrNotFound):
		return withReason(ErrNotFound, err)
	case errors.Is(err, auth.ErrBasicCredentialNotFound), mentions(err, "missing username or password"):
		return withReason(ErrUnauthorized, err)
	}
	return err
}

// gitError gives a reason to an error of the Git client. A refused SSH key and a loop of redirects come only as text.
func gitError(err error) error {
	switch {
	case errors.Is(err, transport.ErrRepositoryNotFound),
		errors.Is(err, transport.ErrEmptyRemoteRepository),
		errors.Is(err, plumbing.ErrReferenceNotFound):
		return withReason(ErrNotFound, err)
	case errors.Is(err, transport.ErrAuthenticationRequired),
		errors.Is(err, transport.ErrAuthorizationFailed),
		mentions(err, "ssh: unable to authenticate"):
		return withReason(ErrUnauthorized, err)
	case mentions(err, "too many redirects"):
		return withReason(ErrLimit, err)
	}
	return err
}

func mentions(err error, text string) bool {
	return err != nil && strings.Contains(err.Error(), text)
}
