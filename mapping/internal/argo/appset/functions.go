package appset

import (
	"errors"
	"regexp"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/safetemplate"
)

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
	safetemplate.Bound(all)
	return all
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
