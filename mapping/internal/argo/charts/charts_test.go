package charts

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

func TestExplain(t *testing.T) {
	failure := &render.TemplateError{Text: "execution error at (a/templates/x.yaml:1:2): hunter2"}
	for name, test := range map[string]struct {
		err  error
		want finding.Setting
	}{
		"a fetch":    {fetchError{fetch.ErrNotFound}, finding.SetChartsDir},
		"a limit":    {render.ErrLimit, finding.SetLimits},
		"a template": {failure, finding.SetCapabilities},
		"a lookup":   {&render.TemplateError{Text: failure.Text, Lookups: []render.Lookup{{Template: "a/templates/x.yaml"}}}, ""},
	} {
		testkit.Equal(t, name, test.want, Explain(test.err, report.Place{})[0].Setting)
		if redacted := (Request{Confidential: true}).Redact(test.err); strings.Contains(redacted.Error(), "hunter2") {
			t.Errorf("%s: %v", name, redacted)
		}
	}
}
