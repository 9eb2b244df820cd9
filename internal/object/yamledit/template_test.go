package yamledit

import (
	"errors"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func FuzzMask(f *testing.F) {
	f.Add("{{- if .a }}\nname: x-{{ .b\n }}\n{{ end }}")
	f.Fuzz(func(t *testing.T, template string) {
		if strings.Contains(template, "argobridge-action") {
			t.Skip()
		}
		masked := Mask(template)
		testkit.Equal(t, "the lines", strings.Count(template, "\n"), strings.Count(masked.Text, "\n"))
		testkit.Equal(t, "the way back", template, testkit.Must(masked.Unmask(masked.Text)))
	})
}

func TestAnEditMayNotLoseAnAction(t *testing.T) {
	masked := Mask("a: {{ .a }}\nb: c\n")
	_, err := masked.Unmask("b: c\n")
	testkit.Equal(t, "the refusal", true, errors.Is(err, ErrLayout))
}
