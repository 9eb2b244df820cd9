package finding_test

import (
	"testing"

	"github.com/argobridge/argobridge/mapping/finding"
)

func TestEffects(t *testing.T) {
	tests := []struct {
		severity    finding.Severity
		given, want finding.Effect
	}{
		{finding.Info, "", finding.Informs},
		{finding.Warning, "", finding.Informs},
		{finding.Error, "", finding.Holds},
		{finding.Error, finding.Informs, finding.Holds},
		{finding.Info, finding.Holds, finding.Holds},
		{finding.Warning, "hold", finding.Holds},
		{finding.Warning, finding.Blocks, finding.Blocks},
		{finding.Error, finding.Blocks, finding.Blocks},
	}
	for _, test := range tests {
		findings := []finding.Finding{{Severity: test.severity, Effect: test.given}}
		if got := finding.Sorted(findings)[0].Effect; got != test.want {
			t.Errorf("%+v: Sorted gives the effect %q", test, got)
		}
		if got := finding.AllowAutomation(findings); got != (test.want == finding.Informs) {
			t.Errorf("%+v: AllowAutomation gives %t", test, got)
		}
		if got := finding.Blocked(findings); got != (test.want == finding.Blocks) {
			t.Errorf("%+v: Blocked gives %t", test, got)
		}
	}
}
