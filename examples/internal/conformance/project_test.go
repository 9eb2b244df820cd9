package conformance

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

const module = "github.com/argobridge/argobridge/"

// TestImports checks what each package, and for the light ones their tests, may depend on.
func TestImports(t *testing.T) {
	const heavy, judgeOfRules = `argoproj|fluxcd`, module + `ignoregen/rule$`
	for _, rule := range []struct{ pattern, flags, forbidden, allowed string }{
		{pattern: "identifier", forbidden: `.`, allowed: module + `identifier$`},
		{pattern: "identifier", flags: "-test", forbidden: heavy},
		{pattern: "mapping/harness", forbidden: module + `ignoregen`, allowed: judgeOfRules},
		{pattern: "naming", forbidden: `.`, allowed: module + `(naming|identifier)$`},
		{pattern: "naming", flags: "-test", forbidden: heavy},
		{pattern: "tracking", flags: "-test", forbidden: heavy + `|helm\.sh`},
		{pattern: "ignoregen/...", flags: "-test", forbidden: heavy},
		{pattern: "health", forbidden: module + `(mapping|ignoregen)`, allowed: module + `mapping/finding$`},
		{pattern: "mapping/finding", forbidden: `.`, allowed: module + `mapping/finding$`},
		{
			pattern:   "mapping",
			forbidden: module + `(ignoregen|internal/chart|mapping/)`,
			allowed:   module + `mapping/(finding$|internal/)|` + judgeOfRules,
		},
		{pattern: "mapping/appcheck", forbidden: `fluxcd`},
		{pattern: "mapping/appdiff", forbidden: `fluxcd`},
		{pattern: "mapping/apprender", forbidden: `fluxcd`},
		{pattern: "mapping/internal/argo/...", forbidden: `fluxcd|internal/flux/`},
		{pattern: "mapping/internal/flux/...", forbidden: `argoproj|internal/argo/`},
		{pattern: "internal/...", flags: "-test", forbidden: module + `(mapping|examples)`, allowed: module + `mapping/finding$`},
		{pattern: "mapping/objects", forbidden: heavy},
	} {
		args := append(strings.Fields("-deps "+rule.flags), "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}")
		for _, dependency := range goList(t, append(args, module+rule.pattern)...) {
			isAllowed := rule.allowed != "" && regexp.MustCompile(rule.allowed).MatchString(dependency)
			if regexp.MustCompile(rule.forbidden).MatchString(dependency) && !isAllowed {
				t.Errorf("%s depends on %s", rule.pattern, dependency)
			}
		}
	}
}

// TestWhatIsMeantToBeCopiedUsesOnlyThePublicAPI lets the controller share the other commands' flags and help.
func TestWhatIsMeantToBeCopiedUsesOnlyThePublicAPI(t *testing.T) {
	for _, pattern := range []string{
		"examples/internal/command/controller", "examples/minimal-convert", "examples/minimal-rules", "examples/minimal-status",
		"examples/minimal-names",
	} {
		imports := goList(t, "-f", `{{join .Imports " "}}`, module+pattern)
		if !slices.ContainsFunc(imports, func(path string) bool { return strings.HasPrefix(path, module) }) {
			t.Errorf("%s imports nothing of this module", pattern)
		}
		for _, path := range imports {
			isShared := strings.HasPrefix(pattern, "examples/internal/") && strings.HasPrefix(path, module+"examples/internal/cli")
			if strings.Contains(strings.TrimPrefix(path, module), "internal/") && strings.HasPrefix(path, module) && !isShared {
				t.Errorf("%s imports %s", pattern, path)
			}
		}
	}
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	output := testkit.Must(exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output())
	return strings.Fields(string(output))
}

func TestEveryFindingCodeIsDocumented(t *testing.T) {
	var codes, rows []string
	for _, d := range finding.Descriptions() {
		codes = append(codes, d.Code)
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s | %s |", d.Code, d.Grade, d.Meaning, d.Remedy))
	}
	testkit.Equal(t, "codes in the table", slices.Sorted(slices.Values(findingCodes())), codes)
	documented := matches("../../../docs/findings.md", "(?m)^(\\| `.+)$", "")
	testkit.Equal(t, "rows of docs/findings.md", slices.Sorted(slices.Values(rows)), slices.Sorted(slices.Values(documented)))
}
