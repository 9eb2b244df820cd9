package render

import (
	"strings"
	"testing"
	"text/template/parse"
	"time"
)

// FuzzRewrite holds the rewriter against Go's own parser: a valid template stays
// valid, and no call of a steered function is left in it.
func FuzzRewrite(f *testing.F) {
	for _, seed := range []string{
		`{{ now | date "2006" }}`, `{{- /* now */ -}} now {{ "now" }}`, "{{ `}}` | shuffle }}", `{{ '"' }}{{ uuidv4 -}}`,
		`{{ tpl (print (now) ")") . }}`, `{{ .|tpl .Values.x}}`, `{{ tpl $x.Revision $ }}`, `{{ (.Release).IsInstall }}`,
		`{{ range $keys := keys . }}{{ $.values.now }}{{ end }}`, `{{ define "now" }}{{ now.Unix }}{{ end }}`, `{{ 1.5 }}{{ tpl -}}`,
		`a {{- define "x" }} {{ if include "y" . }}{{ else if now }}{{ end }}{{ end -}} b {{ range . -}} c {{ end }}`,
		`{{ if $.Capabilities.APIVersions.Has "a" }}{{ "b" | .APIVersions.Has }}{{ end }}`,
		`a {{ define "x" -}} {{ include "y" . }} {{ include "z" . -}} {{- end }} b`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, template string) {
		outline := rewrite(template, steered)
		rewritten := outline.String()
		if parseWith(template, nil) != nil {
			return
		}
		if err := parseWith(rewritten, nil); err != nil {
			t.Fatalf("%q became %q: %v", template, rewritten, err)
		}
		var blanked strings.Builder
		for _, p := range outline.parts {
			if p.defines != "" {
				p.text = p.blank()
			}
			blanked.WriteString(p.text)
		}
		if want, got := topLevel(rewritten), topLevel(blanked.String()); want != got {
			t.Fatalf("without its definitions, %q is %q, not %q", template, got, want)
		}
		// With no function defined but these, the parser names the first other one that is called.
		allowed := map[string]any{"keys": true}
		for err := parseWith(rewritten, allowed); err != nil; err = parseWith(rewritten, allowed) {
			name := strings.Split(err.Error(), `"`)[1]
			if steered.method(name) != "" {
				t.Fatalf("%q still calls %s", rewritten, name)
			}
			if allowed[name] != nil {
				return // the name was escaped in the message
			}
			allowed[name] = true
		}
	})
}

// topLevel returns what a template does apart from its definitions.
func topLevel(template string) string {
	const name = "\x00top"
	tree, trees := parse.New(name), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(template, "", "", trees); err != nil {
		return err.Error()
	}
	return trees[name].Root.String()
}

func parseWith(template string, functions map[string]any) error {
	tree := parse.New("t")
	if functions == nil {
		tree.Mode = parse.SkipFuncCheck
	}
	_, err := tree.Parse(template, "", "", map[string]*parse.Tree{}, functions)
	return err
}

func TestLaterChangesEveryPartOfTheTime(t *testing.T) {
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for now := start; now.Year() < 2031; now = now.Add(97*time.Minute + 7*time.Second) {
		for layout := range strings.FieldsSeq("2006 01 02 002 Mon 15 03 PM 04 05 .000") {
			if next := later(now); !next.After(now) || next.Format(layout) == now.Format(layout) {
				t.Fatalf("%s and %s agree on %s", now, next, layout)
			}
		}
	}
}
