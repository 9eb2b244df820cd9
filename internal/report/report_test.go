package report

import (
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

func TestEachMethodGivesItsSeverityAndEffect(t *testing.T) {
	for name, test := range map[string]struct {
		add      func(*List, string, Place, string, ...any)
		severity finding.Severity
		effect   finding.Effect
	}{
		"Inform":      {(*List).Inform, finding.Info, finding.Informs},
		"Warn":        {(*List).Warn, finding.Warning, finding.Informs},
		"Hold":        {(*List).Hold, finding.Warning, finding.Holds},
		"HoldQuietly": {(*List).HoldQuietly, finding.Info, finding.Holds},
		"Fail":        {(*List).Fail, finding.Error, finding.Holds},
		"Block":       {(*List).Block, finding.Error, finding.Blocks},
	} {
		var findings List
		test.add(&findings, finding.InvalidInput, File("a.yaml", 7).At("/data").Under("a/b"), "%d keys", 2)
		want := List{{
			Code: finding.InvalidInput, Severity: test.severity, Effect: test.effect, Message: "2 keys",
			Object: finding.Object{Kind: "File", Name: "a.yaml"}, Field: "/data/a~1b", Line: 7,
		}}
		testkit.Equal(t, name, want, findings)
	}
}
