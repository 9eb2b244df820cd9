package workers

import (
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestOnlyAProgramOfItsOwnHasADefaultCache(t *testing.T) {
	for name, test := range map[string]struct {
		isProgram bool
		args      []string
		want      string
	}{
		"the program":     {isProgram: true, want: "argobridge"},
		"switched off":    {isProgram: true, args: []string{"--cache-dir="}},
		"within a test":   {},
		"given in a test": {args: []string{"--cache-dir=kept"}, want: "kept"},
	} {
		var cache Cache
		flags, ctx := pflag.NewFlagSet("", pflag.ContinueOnError), t.Context()
		cache.Define(flags)
		testkit.Check(flags.Parse(test.args))
		if test.isProgram {
			ctx = Allow(ctx)
		}
		_, last := filepath.Split(cache.Dir(ctx))
		testkit.Equal(t, name, test.want, last)
	}
}
