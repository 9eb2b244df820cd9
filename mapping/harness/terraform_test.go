package harness_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/harness"
)

func terraformFor(argoProject string) string {
	return harness.Plan{Mappings: []harness.Mapping{{ArgoProject: argoProject}}}.Terraform()
}

func TestTerraformKeepsTextAsText(t *testing.T) {
	text := terraformFor("a\"${b}%{c}\n")
	for _, want := range []string{`= "a\"$${b}%%{c}\u000a"`, `mapping" "a_b_c" {`, `source  = "harness/harness"`} {
		if !strings.Contains(text, want) {
			t.Errorf("%s is not in:\n%s", want, text)
		}
	}
}

// FuzzTerraform checks that a project's name stays one string that opens no interpolation.
func FuzzTerraform(f *testing.F) {
	f.Add("a\"\n${b} %{c} $${d} \\")
	f.Fuzz(func(t *testing.T, name string) {
		if !utf8.ValidString(name) {
			t.Skip()
		}
		_, rest, _ := strings.Cut(terraformFor(name), "\n  argo_project_name       = ")
		literal, _, _ := strings.Cut(rest, "\n")

		withoutEscaped := strings.NewReplacer("$${", " ", "%%{", " ").Replace(literal)
		if strings.Contains(withoutEscaped, "${") || strings.Contains(withoutEscaped, "%{") {
			t.Errorf("%s opens an interpolation", literal)
		}

		// Apart from those two escapes, the literal is a JSON string.
		asJSON := strings.NewReplacer("$${", "${", "%%{", "%{").Replace(literal)
		var got string
		testkit.Check(json.Unmarshal([]byte(asJSON), &got))
		testkit.Equal(t, "the name", name, got)
	})
}
