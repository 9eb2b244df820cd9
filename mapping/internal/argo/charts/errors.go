package charts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/mapping/finding"
)

// fetchError is the error for a chart that cannot be had.
type fetchError struct{ error }

// Explain returns the message of the finding for an error of [Renderer.FetchAndRun].
func Explain(err error) string {
	cause := strings.TrimSuffix(err.Error(), ".")
	switch missed := missedLookups(err); {
	case errors.As(err, &fetchError{}):
		return "The chart cannot be fetched: " + cause + ". Check the source and its credentials, or give a local copy."
	case errors.Is(err, render.ErrLimit) || errors.Is(err, job.ErrWorker):
		return "The chart cannot be rendered: " + cause + "."
	case len(missed) > 0:
		return "The chart cannot be rendered: " + cause + ". It has called lookup for " + strings.Join(missed, " and ") +
			", which finds nothing under Argo CD, so creating that object cannot help. Switch the chart's check off in the values."
	}
	return "The chart cannot be rendered: " + cause + ". Check the values, and the cluster's versions and APIs."
}

// missedLookups names what the template that failed has looked for in the cluster.
func missedLookups(err error) []string {
	var missed []string
	if failure, isTemplates := errors.AsType[*render.TemplateError](err); isTemplates {
		file, _, _ := strings.Cut(render.PlaceOf(err), ":")
		for _, call := range failure.Lookups {
			if call.Template == file {
				missed = append(missed, finding.Object{Kind: call.Kind, Namespace: call.Namespace, Name: call.Name}.String())
			}
		}
	}
	return slices.Compact(missed)
}

// Redact keeps only the place of an error that may quote a Secret's value:
// templates and schemas quote the values that they refuse, in any encoding.
func (r Request) Redact(err error) error {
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
	if place := render.PlaceOf(err); place != "" {
		return errors.New(place + " fails; " + withheld)
	}
	return errors.New(withheld)
}
