package charts

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
)

// fetchError is the error for a chart that cannot be had.
type fetchError struct{ error }

// Explain returns the message of the finding for an error of [Renderer.FetchAndRun].
func Explain(err error) string {
	switch {
	case errors.As(err, &fetchError{}):
		return fmt.Sprintf("The chart cannot be fetched: %v. Check the source and its credentials, or give a local copy.", err)
	case errors.Is(err, render.ErrLimit) || errors.Is(err, job.ErrWorker):
		return fmt.Sprintf("The chart cannot be rendered: %v.", err)
	}
	return fmt.Sprintf("The chart cannot be rendered: %v. Check the values, and the cluster's versions and APIs.", err)
}

// templatePlace matches the file and line that Helm puts at the start of its errors.
var templatePlace = regexp.MustCompile(`^(?:template: |(?:execution|parse) error at \(|output of )([\w./-]+(?::\d+)?)`)

// redactError keeps only the place of an error that may quote a Secret's value:
// templates and schemas quote the values that they refuse, in any encoding.
func (r Request) redactError(err error) error {
	const withheld = "the cause is withheld, since it may quote a Secret's value"
	if err == nil || !r.Confidential {
		return err
	}
	if errors.Is(err, render.ErrLimit) || errors.Is(err, job.ErrWorker) {
		return err
	}
	for _, harmless := range []error{fetch.ErrNotFound, fetch.ErrUnauthorized, fetch.ErrLimit} {
		if errors.Is(err, harmless) {
			return fmt.Errorf("%w; %s", harmless, withheld)
		}
	}
	if place := templatePlace.FindStringSubmatch(err.Error()); place != nil {
		return errors.New(place[1] + " fails; " + withheld)
	}
	return errors.New(withheld)
}
