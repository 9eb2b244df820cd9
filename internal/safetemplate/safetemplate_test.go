package safetemplate

import (
	"errors"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestBounds(t *testing.T) {
	functions := sprig.TxtFuncMap()
	Bound(functions)
	for text, want := range map[string]string{
		`{{ repeat 2 "x" }}`:                                       "xx",
		`{{ repeat 2000000000 "x" }}`:                              "too large",
		`{{ range until 9000 }}{{ repeat 9000 "x" }}{{ end }}`:     "too large",
		`{{ $m := dict }}{{ $_ := set $m "m" $m }}{{ toJson $m }}`: `{"m":{}}`,
	} {
		got, err := Execute(t.Context(), template.Must(template.New("").Funcs(functions).Parse(text)))
		if errors.Is(err, errTooLarge) {
			got = "too large"
		}
		testkit.Equal(t, text, want, got)
	}
}
