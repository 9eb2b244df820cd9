package conformance

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/testkit"
)

const module = "github.com/argobridge/argobridge/"

// TestImports checks what each package, and for the light ones their tests, may depend on.
func TestImports(t *testing.T) {
	const heavy = `argoproj|fluxcd`
	for _, rule := range []struct{ pattern, flags, forbidden, allowed string }{
		{pattern: "identifier", forbidden: `.`, allowed: module + `identifier$`},
		{pattern: "identifier", flags: "-test", forbidden: heavy},
		{pattern: "mapping/harness", forbidden: module + `ignoregen`},
		{pattern: "naming", forbidden: `.`, allowed: module + `(naming|identifier)$`},
		{pattern: "naming", flags: "-test", forbidden: heavy},
		{pattern: "tracking", flags: "-test", forbidden: heavy + `|helm\.sh`},
		{pattern: "ignoregen/...", flags: "-test", forbidden: heavy},
		{pattern: "health", forbidden: module + `(mapping|ignoregen)`, allowed: module + `mapping/finding$`},
		{pattern: "mapping/finding", forbidden: `.`, allowed: module + `mapping/finding$`},
		{pattern: "mapping", forbidden: module + `(ignoregen|internal/(analysis|render)|mapping/)`, allowed: module + `mapping/(finding$|internal/)`},
		{pattern: "mapping/fluxrepo", forbidden: module + `ignoregen`},
	} {
		args := append(strings.Fields("list -deps "+rule.flags), "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", module+rule.pattern)
		for dependency := range strings.FieldsSeq(string(testkit.Must(exec.CommandContext(t.Context(), "go", args...).Output()))) {
			if regexp.MustCompile(rule.forbidden).MatchString(dependency) && (rule.allowed == "" || !regexp.MustCompile(rule.allowed).MatchString(dependency)) {
				t.Errorf("%s depends on %s", rule.pattern, dependency)
			}
		}
	}
}

func TestControllerUsesOnlyThePublicAPI(t *testing.T) {
	imports := testkit.Must(exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Imports}} {{.TestImports}}", module+"examples/controller").Output())
	if text := string(imports); !strings.Contains(text, module+"mapping") || strings.Contains(text, module+"internal") {
		t.Errorf("the controller imports %s", text)
	}
}

func TestEveryFindingCodeIsDocumented(t *testing.T) {
	declared, documented := matches("../../mapping/finding/codes.go", `= "(.+?)"`, ""), matches("../../docs/findings.md", "(?m)^\\| `(.+?)` \\|.+\\|.+\\|.+\\|$", "")
	slices.Sort(declared)
	slices.Sort(documented)
	testkit.Equal(t, "codes in docs/findings.md", declared, documented)
}
