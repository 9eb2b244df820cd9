package render

import (
	"strings"
	"testing"
	"text/template/parse"
)

// FuzzRewrite holds the rewriter against Go's own parser: a valid template stays valid,
// and no call of a steered function is left in it.
func FuzzRewrite(f *testing.F) {
	for _, seed := range []string{
		`{{ now | date "2006" }}`,
		`{{- /* now */ -}} now {{ "now" }}`,
		"{{ `}}` | shuffle }}",
		`{{ '"' }}{{ uuidv4 -}}`,
		`{{ tpl (print (now) ")") . }}`,
		`{{ .|tpl .Values.x}}`,
		`{{ tpl $x.Revision $ }}`,
		`{{ (.Release).IsInstall }}`,
		`{{ range $keys := keys . }}{{ $.values.now }}{{ end }}`,
		`{{ define "now" }}{{ now.Unix }}{{ end }}`,
		`{{ 1.5 }}{{ tpl -}}`,
		`a {{- define "x" }} {{ if include "y" . }}{{ else if now }}{{ end }}{{ end -}} b {{ range . -}} c {{ end }}`,
		`{{ if $.Capabilities.APIVersions.Has "a" }}{{ "b" | .APIVersions.Has }}{{ end }}`,
		`a {{ define "x" -}} {{ include "y" . }} {{ include "z" . -}} {{- end }} b`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, template string) {
		// An invalid template is rewritten too, which must not panic.
		outline := rewrite(template, steered, Helm3)
		rewritten := outline.String()
		if parseWith(template, nil) != nil {
			return
		}
		if err := parseWith(rewritten, nil); err != nil {
			t.Fatalf("%q became %q: %v", template, rewritten, err)
		}
		if name, found := findSteeredCall(rewritten); found {
			t.Fatalf("%q still calls %s", rewritten, name)
		}
	})
}

// findSteeredCall returns a function that the template calls although the steering replaces it. The
// parser's error names the first function that it does not know, so they can be found one by one.
func findSteeredCall(template string) (string, bool) {
	known := map[string]any{"keys": true} // A call of keys stays if its result is sorted at once.
	for {
		err := parseWith(template, known)
		if err == nil {
			return "", false
		}
		name := strings.Split(err.Error(), `"`)[1]
		if (&rewriter{mode: steered}).method(name) != "" {
			return name, true
		}
		if known[name] != nil {
			return "", false // The message has the name with escapes, so the search cannot go on.
		}
		known[name] = true
	}
}

// parseWith parses a template that may call only the given functions, or any if there are none.
func parseWith(template string, functions map[string]any) error {
	tree := parse.New("t")
	if functions == nil {
		tree.Mode = parse.SkipFuncCheck
	}
	_, err := tree.Parse(template, "", "", map[string]*parse.Tree{}, functions)
	return err
}
