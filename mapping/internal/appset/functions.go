package appset

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/jsontree"
)

// maxTextBytes is more than etcd stores of one object.
const maxTextBytes = 2 << 20

var errTooLarge = errors.New("a template makes more than 2 MiB of text, or counts beyond 10,000")

// functions are Sprig's, without those that read the environment or the network, and with Argo CD's own.
func functions() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	all["normalize"] = normalize
	all["slugify"] = slugify
	all["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	all["fromYaml"] = func(text string) (map[string]any, error) {
		fields := map[string]any{}
		err := decode(text, &fields)
		return fields, err
	}
	all["fromYamlArray"] = func(text string) ([]any, error) {
		items := []any{}
		err := decode(text, &items)
		return items, err
	}
	bound(all)
	return all
}

// bound guards the functions with which one call takes all memory, or makes a map that holds itself.
func bound(all template.FuncMap) {
	counting := []string{
		"until", "untilStep", "seq", "repeat", "indent", "nindent",
		"randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes",
	}
	for _, name := range counting {
		all[name] = withArguments(all[name], refuseLargeCounts)
	}
	for _, name := range []string{"set", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"} {
		all[name] = withArguments(all[name], copyAllButFirst)
	}
}

// withArguments returns a function of the same type, whose arguments pass through prepare first.
func withArguments(function any, prepare func([]reflect.Value)) any {
	original := reflect.ValueOf(function)
	return reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
		prepare(args)
		if original.Type().IsVariadic() {
			return original.CallSlice(args)
		}
		return original.Call(args)
	}).Interface()
}

// refuseLargeCounts panics, which the template engine turns into the template's error.
func refuseLargeCounts(args []reflect.Value) {
	const largest = 10_000
	for _, arg := range args {
		counts, _ := arg.Interface().([]int)
		if arg.CanInt() {
			counts = []int{int(arg.Int())}
		}
		if slices.ContainsFunc(counts, func(count int) bool { return count > largest || count < -largest }) {
			panic(errTooLarge)
		}
	}
}

func copyAllButFirst(args []reflect.Value) {
	for i, arg := range args[1:] {
		switch value := arg.Interface().(type) {
		case map[string]any:
			args[i+1] = reflect.ValueOf(jsontree.Clone(value))
		case []any:
			args[i+1] = reflect.ValueOf(jsontree.Map(value, func(scalar any) any { return scalar }))
		case []map[string]any:
			for j := range value {
				value[j] = jsontree.Clone(value[j])
			}
		}
	}
}

var (
	notInName = regexp.MustCompile(`[^-a-z0-9.]`)
	notInSlug = regexp.MustCompile(`[-.]+`)
)

// normalize makes a text fit for a Kubernetes name.
func normalize(text string) string {
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(len(name), 253)], "-.")
}

// slugify takes a text last. Before it may come the longest length, and then whether to cut between words.
func slugify(args ...any) (string, error) {
	if len(args) == 0 {
		return "", errors.New("slugify needs a text")
	}
	longest, betweenWords := 50, true
	for _, arg := range args[:len(args)-1] {
		switch arg := arg.(type) {
		case int:
			longest = arg
		case bool:
			betweenWords = arg
		}
	}
	slug := notInSlug.ReplaceAllString(normalize(jsontree.Get[string](args[len(args)-1])), "-")
	if longest <= 0 || len(slug) <= longest {
		return slug, nil
	}
	if dash := strings.LastIndex(slug[:longest+1], "-"); betweenWords && dash >= 0 {
		longest = dash
	}
	return slug[:longest], nil
}
