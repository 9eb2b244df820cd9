package render

import (
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// This file guesses which definitions a render can call, from the strings in the templates' actions.
// To guess too many costs time. To guess too few is an error, after which the whole chart is rendered.

// collectTplLiteralsInValues looks for templates among the values.
func (r *Renderer) collectTplLiteralsInValues() {
	// Map serves as a walk here: unlike Walk, it neither sorts keys nor builds pointers.
	jsontree.Map(r.values, func(value any) any {
		if text, ok := value.(string); ok {
			r.collectTplLiterals(text)
		}
		return nil
	})
}

// collectTplLiterals keeps the strings of a value or a file that would call a definition if it were given to `tpl`.
func (r *Renderer) collectTplLiterals(text string) {
	if !strings.Contains(text, "{{") {
		return
	}
	if !strings.Contains(text, "include") && !strings.Contains(text, "template") {
		return
	}
	for _, p := range rewrite(text, limitsOnly, r.opts.Helm).parts {
		r.tplLiterals = append(r.tplLiterals, p.literals...)
	}
}

func definitionsByName(files []*templateFile) map[string][]*part {
	byName := map[string][]*part{}
	for _, f := range files {
		for i := range f.parts {
			if p := &f.parts[i]; p.isDefinition() {
				byName[p.defines] = append(byName[p.defines], p)
			}
		}
	}
	return byName
}

// reachableDefinitions returns the names that the selected files may call, directly or through other definitions.
func (r *Renderer) reachableDefinitions(only selection) map[string]bool {
	queue := slices.Clone(r.tplLiterals)
	for _, f := range r.files {
		if !only.executes(f) {
			continue
		}
		for _, p := range f.parts {
			if !p.isDefinition() {
				queue = append(queue, p.literals...)
			}
		}
	}

	reached := map[string]bool{}
	reach := func(name string) {
		if reached[name] {
			return
		}
		reached[name] = true
		for _, p := range r.definitions[name] {
			queue = append(queue, p.literals...)
		}
	}
	seenLiterals := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		literal := queue[0]
		if seenLiterals[literal] {
			continue
		}
		seenLiterals[literal] = true
		reach(literal)
		prefix, suffix := nameFragments(literal)
		if prefix == "" && suffix == "" {
			continue
		}
		for name := range r.definitions {
			if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) {
				reach(name)
			}
		}
	}
	return reached
}

// nameFragments returns the start and the end of a name that a template may put together from
// the literal, as in `print "app." $part` or `printf "%s.fullname" $chart`. Either may be empty.
func nameFragments(literal string) (prefix, suffix string) {
	const shortest = 4 // A shorter fragment would match too many names.
	prefix, suffix = literal, literal
	if firstVerb := strings.IndexByte(literal, '%'); firstVerb >= 0 {
		afterLastVerb := strings.LastIndexByte(literal, '%') + len("%s")
		prefix = literal[:firstVerb]
		suffix = literal[min(afterLastVerb, len(literal)):]
	}
	if len(prefix) < shortest || !strings.HasSuffix(prefix, ".") {
		prefix = ""
	}
	if len(suffix) < shortest || !strings.HasPrefix(suffix, ".") {
		suffix = ""
	}
	return prefix, suffix
}
