package render

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

var (
	helm3Program  = flag.String("helm3", "", "Helm 3 program, at most 3.19.4, for TestAgainstThePrograms")
	helm4Program  = flag.String("helm4", "", "Helm 4.2 program for TestAgainstThePrograms")
	helm43Program = flag.String("helm43", "", "Helm 4.3 program for TestAgainstThePrograms")
	seeds         = flag.Uint64("seeds", 300, "number of random charts for TestAgainstThePrograms")
)

// TestAgainstThePrograms renders random values and layouts of subcharts, here and with `helm template`.
// It runs only for the programs that the flags name.
func TestAgainstThePrograms(t *testing.T) {
	for helm, program := range map[Helm]string{Helm3: *helm3Program, Helm4: *helm4Program, Helm43: *helm43Program} {
		t.Run(helm.String(), func(t *testing.T) {
			if program == "" {
				t.Skip("no program was named")
			}
			for _, c := range slices.Concat(valueCases(), functionCases()) {
				compareCaseWithProgram(t, helm, program, c)
			}
			refused := 0
			for seed := range *seeds {
				if !compareWithProgram(t, helm, program, seed) {
					refused++
				}
			}
			t.Logf("%d charts, of which the program refused %d", *seeds, refused)
		})
	}
}

// compareWithProgram reports whether the program rendered the chart.
func compareWithProgram(t *testing.T, helm Helm, program string, seed uint64) bool {
	t.Helper()
	g := chartGenerator{Rand: rand.New(rand.NewPCG(seed, 0)), files: files{}}
	given := g.valuesFile(g.addChart("", 0))
	want, programErr := runProgram(t, program, g.files, given)
	values := testkit.Must(helm.ReadValues([]byte(given)))
	got, err := renderText(t, Steered, g.files, Options{Helm: helm, Values: values})
	if (err == nil) != (programErr == nil) {
		t.Errorf("seed %d: the program says %v, and we say %v", seed, programErr, err)
	} else {
		testkit.Equal(t, fmt.Sprint("seed ", seed), reportedLines(want), reportedLines(got))
	}
	return programErr == nil
}

// compareCaseWithProgram checks what a table test expects.
func compareCaseWithProgram(t *testing.T, helm Helm, program string, c helmCase) {
	t.Helper()
	want := c.want(helm)
	// With --debug, Helm prints even what is not a valid manifest. It prints nothing if a template fails.
	output, err := runProgram(t, program, c.chart, c.given, "--debug")
	output = regexp.MustCompile(`(?m)^---$|^# Source: .*|"`).ReplaceAllString(output, "")
	if err != nil && strings.TrimSpace(output) == "" {
		output = "fails"
	}
	// It prints such files in any order.
	testkit.Equal(t, c.reason, slices.Sorted(strings.FieldsSeq(want)), slices.Sorted(strings.FieldsSeq(output)))
}

func runProgram(t *testing.T, program string, chart files, given string, flags ...string) (string, error) {
	t.Helper()
	folder := testkit.Folder(t, map[string]string{"given.yaml": given})
	testkit.Write(filepath.Join(folder, "top"), chart.complete())
	args := append([]string{"template", "rel", "top", "--values", "given.yaml"}, flags...)
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = folder
	output, err := command.Output()
	return string(output), err
}

func reportedLines(output string) []string {
	lines := regexp.MustCompile(`seen: .*`).FindAllString(output, -1)
	slices.Sort(lines)
	return lines
}

// chartGenerator makes a chart in which each subchart prints what it sees.
type chartGenerator struct {
	*rand.Rand
	files files
}

// addChart adds a chart in a directory, and returns the keys that lead to the values of its subcharts.
func (g chartGenerator) addChart(folder string, depth int) (sections []string) {
	var needs []any
	for i, name := range []string{"db", "cache"} {
		if depth == 2 || g.IntN(3) <= depth-i*depth {
			continue
		}
		g.addChart(folder+"charts/"+name+"/", depth+1)
		// Only one subchart goes unlisted, because Helm takes two such in a random order.
		entries := g.IntN(3-i) + i
		if entries == 0 {
			sections = append(sections, name)
		}
		for entry := range entries {
			need := map[string]any{"name": name, "version": "1.0.0"}
			section := name
			if entry > 0 || g.IntN(3) == 0 {
				section = fmt.Sprint(name, entry)
				need["alias"] = section
			}
			g.addOptions(need, section)
			needs = append(needs, need)
			sections = append(sections, section)
		}
	}
	g.files[folder+"Chart.yaml"] = "dependencies: " + string(testkit.Must(json.Marshal(needs)))
	g.files[folder+"values.yaml"] = g.valuesFile(sections)
	g.files[folder+"templates/a.yaml"] = "seen: {{ list .Template.Name .Values .Chart | toJson }}\n"
	return sections
}

func (g chartGenerator) addOptions(need map[string]any, section string) {
	switch g.IntN(5) {
	case 0:
		need["condition"] = section + ".a,global.b"
	case 1:
		need["tags"] = []string{"a", "b"}
	case 2:
		need["import-values"] = []any{"a", map[string]any{"child": "b", "parent": "a.c"}}
	case 3:
		need["import-values"] = []any{map[string]any{"child": "a", "parent": "."}}
	}
}

// valuesFile returns one document, or now and then two.
func (g chartGenerator) valuesFile(sections []string) string {
	var documents []string
	for range 1 + g.IntN(6)/5 {
		values := g.table(3)
		for _, key := range append([]string{"global", "tags", "exports"}, sections...) {
			if g.IntN(2) == 0 {
				values[key] = g.section()
			}
		}
		documents = append(documents, string(testkit.Must(json.Marshal(values)))+"\n")
	}
	return strings.Join(documents, "---\n")
}

func (g chartGenerator) section() any {
	if g.IntN(40) == 0 {
		return g.value(0)
	}
	section := g.table(3)
	for _, key := range []string{"global", "db"} {
		if g.IntN(4) == 0 {
			section[key] = g.table(3)
		}
	}
	return section
}

func (g chartGenerator) table(depth int) map[string]any {
	table := map[string]any{}
	for _, key := range []string{"a", "b", "c"} {
		if g.IntN(3) > 0 {
			table[key] = g.value(depth - 1)
		}
	}
	return table
}

func (g chartGenerator) value(depth int) any {
	if depth > 0 && g.IntN(2) == 0 {
		return g.table(depth)
	}
	scalars := []any{nil, nil, nil, true, false, g.IntN(100), []any{nil, map[string]any{"a": nil}}}
	return scalars[g.IntN(len(scalars))]
}
