package contrast

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Withheld stands for a name or a key that may come from a Secret's value.
const Withheld = "*"

// secretGuard keeps looked-up Secrets out of a result. A template can make a name or a key from a value
// in any encoding, so searching for the values is not enough: each word has to be known from elsewhere.
type secretGuard struct {
	// values are those of the Secrets that were found, decoded.
	values []string
	// publicTexts and publicWords are known to come from no looked-up value.
	publicTexts, publicWords map[string]bool
}

// watch returns a function that answers as lookup does, and takes note of the Secrets.
func (g *secretGuard) watch(lookup render.LookupFunc) render.LookupFunc {
	if lookup == nil {
		return nil
	}
	g.publicTexts = map[string]bool{}
	g.publicWords = map[string]bool{}
	return func(ctx context.Context, query render.Query) ([]map[string]any, error) {
		objects, err := lookup(ctx, query)
		for _, object := range objects {
			if query.Kind == "Secret" {
				g.noteSecret(object)
			} else {
				g.learnWordsOfTree(object)
			}
		}
		return objects, err
	}
}

func (g *secretGuard) noteSecret(secret map[string]any) {
	for _, section := range []string{"data", "stringData"} {
		for key, value := range jsontree.Get[map[string]any](secret, section) {
			g.learnWords(key)
			text := fmt.Sprint(value)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && section == "data" {
				text = string(decoded)
			}
			if text != "" {
				g.values = append(g.values, text)
			}
		}
	}
}

// withhold replaces in a result what may come from a Secret.
func (g *secretGuard) withhold(result *Result, first *side) {
	if len(g.values) == 0 {
		return
	}
	g.learnWordsOfChart(first.chart)
	g.learnWordsOfTree(first.opts.Values)
	g.learnTexts(first.opts.ReleaseName, first.opts.Namespace)
	if first.opts.Lookup == nil {
		g.learnFromRenders(first)
	}
	for i := range result.Differences {
		d := &result.Differences[i]
		g.vet(&d.Object.Group, &d.Object.Kind, &d.Object.Namespace, &d.Object.Name)
		keys := jsontree.Split(d.Field)
		d.Field = ""
		for _, key := range keys {
			g.vet(&key)
			d.Field = jsontree.Child(d.Field, key)
		}
	}
	for i := range result.Lookups {
		call := &result.Lookups[i]
		g.vet(&call.APIVersion, &call.Kind, &call.Namespace, &call.Name)
	}
}

// vet replaces each string that is not known to be public.
func (g *secretGuard) vet(texts ...*string) {
	for _, text := range texts {
		holdsValue := slices.ContainsFunc(g.values, func(value string) bool { return strings.Contains(*text, value) })
		hasUnknownWord := slices.ContainsFunc(wordsOf(*text), func(word string) bool { return !g.publicWords[word] })
		if !g.publicTexts[*text] && (holdsValue || hasUnknownWord) {
			*text = Withheld
		}
	}
}

// learnFromRenders takes the names and keys of a side that has looked nothing up.
func (g *secretGuard) learnFromRenders(s *side) {
	for _, rendered := range s.samples {
		if rendered == nil {
			continue
		}
		for _, call := range rendered.trace.Lookups {
			g.learnTexts(call.APIVersion, call.Kind, call.Namespace, call.Name)
		}
		for _, object := range rendered.objects {
			g.learnTexts(object.Group, object.Kind, object.Namespace, object.Name)
			jsontree.Walk(object.Content, "", func(pointer string, _ any) { g.learnTexts(jsontree.Split(pointer)...) })
		}
	}
}

func (g *secretGuard) learnWordsOfChart(c *chart.Chart) {
	g.learnWords(c.Name())
	g.learnWordsOfTree(c.Values)
	for _, template := range c.Templates {
		if template != nil {
			g.learnWords(string(template.Data))
		}
	}
	for _, sub := range c.Dependencies() {
		g.learnWordsOfChart(sub)
	}
}

func (g *secretGuard) learnWordsOfTree(tree map[string]any) {
	jsontree.Walk(tree, "", func(pointer string, value any) {
		g.learnWords(strings.Join(jsontree.Split(pointer), " "))
		g.learnWords(fmt.Sprint(value))
	})
}

func (g *secretGuard) learnTexts(texts ...string) {
	for _, text := range texts {
		g.publicTexts[text] = true
		g.learnWords(text)
	}
}

func (g *secretGuard) learnWords(text string) {
	for _, word := range wordsOf(text) {
		g.publicWords[word] = true
	}
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
