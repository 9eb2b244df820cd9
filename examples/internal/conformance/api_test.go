package conformance

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/examples/internal/command"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const releasedAPI = "testdata/released-api.txt"

var release = flag.Bool("release", false, "add the present API to "+releasedAPI)

// TestReleasedAPIStillHolds fails if a name, signature, field, JSON key, flag or
// finding code of the last release has gone or changed. Additions pass.
func TestReleasedAPIStillHolds(t *testing.T) {
	present := goAPI(t)
	for _, code := range findingCodes() {
		present = append(present, "code "+code)
	}
	for _, subcommand := range command.Root().Commands() {
		present = append(present, flagsOf(subcommand, subcommand.Name())...)
	}
	slices.Sort(present)
	released := strings.Split(strings.TrimSpace(string(testkit.Must(os.ReadFile(releasedAPI)))), "\n")
	for _, line := range released {
		line = strings.TrimSpace(line)
		if _, found := slices.BinarySearch(present, line); !found {
			t.Errorf("this was released, and has to stay: %s", line)
		}
	}
	if *release && !t.Failed() {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(released, present))))
		testkit.Write(".", map[string]string{releasedAPI: strings.Join(all, "\n") + "\n"})
	}
}

func flagsOf(subcommand *cobra.Command, name string) []string {
	var flags []string
	subcommand.Flags().VisitAll(func(flag *pflag.Flag) { flags = append(flags, "flag "+name+" --"+flag.Name) })
	for _, step := range subcommand.Commands() {
		flags = append(flags, flagsOf(step, name+" "+step.Name())...)
	}
	return flags
}

func findingCodes() []string {
	var codes []string
	for _, file := range testkit.Must(filepath.Glob("../../../mapping/finding/codes*.go")) {
		codes = append(codes, matches(file, `= "(.+?)"`, "")...)
	}
	return codes
}

func matches(file, pattern, prefix string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(testkit.Must(os.ReadFile(file)), -1) {
		found = append(found, prefix+string(match[1]))
	}
	return found
}

func goAPI(t *testing.T) []string {
	t.Helper()
	exports := map[string]string{}
	for line := range strings.Lines(string(testkit.Must(exec.CommandContext(t.Context(), "go", "list", "-export", "-f",
		"{{.ImportPath}} {{.Export}}", module+"...").Output()))) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})
	var api []string
	for path := range exports {
		if strings.Contains(path, "/internal/") || strings.Contains(path, "/examples/") {
			continue
		}
		scope := testkit.Must(packages.Import(path)).Scope()
		for _, name := range scope.Names() {
			if token.IsExported(name) {
				api = append(api, features(scope.Lookup(name))...)
			}
		}
	}
	return api
}

// features describes a name in lines that change only if a program using it could break.
func features(object types.Object) []string {
	name := strings.TrimPrefix(object.Pkg().Path(), module) + "." + object.Name()
	if constant, ok := object.(*types.Const); ok {
		return []string{fmt.Sprintf("const %s %s = %s", name, spell(constant.Type()), constant.Val().ExactString())}
	}
	named, isNamed := types.Unalias(object.Type()).(*types.Named)
	if _, isType := object.(*types.TypeName); !isType || !isNamed {
		return []string{"name " + name + " " + spell(types.Unalias(object.Type()))}
	}
	lines := []string{"type " + name + " " + spell(named.Underlying())}
	if fields, isStruct := named.Underlying().(*types.Struct); isStruct {
		lines[0] = "type " + name + " struct"
		// A new field that is a list, a map or a function would break a program that compares two values.
		if types.Comparable(named) && isPlainData(fields) {
			lines = append(lines, "comparable "+name)
		}
		lines = append(lines, fieldsOf(name, fields)...)
	}
	for method := range named.Methods() {
		if method.Exported() {
			lines = append(lines,
				fmt.Sprintf("method (%s).%s %s", spell(method.Signature().Recv().Type()), method.Name(),
					spell(method.Type())))
		}
	}
	return lines
}

// isPlainData reports whether a struct has exported fields, so that a program has a reason to compare its values.
func isPlainData(fields *types.Struct) bool {
	return slices.ContainsFunc(slices.Collect(fields.Fields()), (*types.Var).Exported)
}

// spell leaves the names of parameters out.
func spell(t types.Type) string {
	if signature, ok := t.(*types.Signature); ok {
		unnamed := func(tuple *types.Tuple) *types.Tuple {
			var variables []*types.Var
			for v := range tuple.Variables() {
				variables = append(variables, types.NewParam(token.NoPos, nil, "", v.Type()))
			}
			return types.NewTuple(variables...)
		}
		t = types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()),
			signature.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}

// fieldsOf includes the promoted fields, which a program can name in a selector and in a literal just as the struct's own.
func fieldsOf(name string, fields *types.Struct) []string {
	var lines []string
	for i := range fields.NumFields() {
		field := fields.Field(i)
		if field.Exported() {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("field %s.%s %s %s", name, field.Name(), spell(field.Type()), fields.Tag(i))))
		}
		if embedded, isStruct := field.Type().Underlying().(*types.Struct); isStruct && field.Embedded() {
			lines = append(lines, fieldsOf(name, embedded)...)
		}
	}
	return lines
}
