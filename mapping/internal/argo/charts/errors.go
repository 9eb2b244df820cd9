package charts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worker"
	"github.com/argobridge/argobridge/mapping/finding"
)

// fetchError is the error for a chart that cannot be had.
type fetchError struct{ error }

// Explain returns the finding for an error of [Renderer.FetchAndRun].
func Explain(err error, at report.Place) (findings report.List) {
	cause := strings.TrimSuffix(err.Error(), ".")
	switch missed := missedLookups(err); {
	case errors.As(err, &fetchError{}):
		findings.Fail(finding.RenderFailed, at.See(finding.SetChartsDir),
			"The chart cannot be fetched: %s. Check the source and its credentials, or give a local copy.", cause)
	case errors.Is(err, render.ErrLimit) || errors.Is(err, worker.ErrFailed):
		findings.Fail(finding.RenderFailed, at.See(finding.SetLimits), "The chart cannot be rendered: %s.", cause)
	case len(missed) > 0:
		findings.Fail(finding.RenderFailed, at, "The chart cannot be rendered: %s. It has called lookup for %s, which finds nothing "+
			"under Argo CD, so creating that object cannot help. Switch the chart's check off in the values.", cause, strings.Join(missed, " and "))
	default:
		findings.Fail(finding.RenderFailed, at.See(finding.SetCapabilities),
			"The chart cannot be rendered: %s. Check the values, and the cluster's versions and APIs.", cause)
	}
	return findings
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
	if errors.Is(err, render.ErrLimit) || errors.Is(err, worker.ErrFailed) {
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
