package live

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

func TestAMessageOfArgoCDIsQuotedOnlyIfItCanHoldNoSecret(t *testing.T) {
	for _, test := range []struct {
		message                  string
		isConfidential, wantsAll bool
	}{
		{message: "ConfigMap hunter2 is invalid", wantsAll: true},
		{message: "ConfigMap hunter2 is invalid", isConfidential: true},
		{message: "Secret db: cannot patch {password: hunter2}"},
		{message: "cannot fetch https://me:hunter2@charts.example.com"},
	} {
		p := planner{record: &outdir.Record{Confidential: test.isConfidential}}
		testkit.Equal(t, test.message, test.wantsAll, strings.Contains(p.quote(test.message), "hunter2"))
	}
}
