package analysis

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
)

// field is a place in an object of the base render.
type field struct {
	object *manifest.Object
	path   path
}

// place is a field in a form that can key a map.
type place struct {
	object  *manifest.Object
	pointer string
}

func (f field) place() place { return place{f.object, f.path.pointer()} }

// path leads from the root of an object to a field.
type path []step

// step enters a map by key, or a list by element.
type step struct {
	key     string
	element *element
	// only, on the last step, limits a rule to the field while it has this value.
	only any
}

type element struct {
	index int
	// condition is a jq test that this element alone passes; without one, its index has to do.
	condition string
	// merged is set if a sync patches the list element by element, and not as a whole.
	merged bool
}

func keyPath(keys ...string) path {
	var p path
	for _, key := range keys {
		p = p.withKey(key)
	}
	return p
}

func (p path) withKey(key string) path { return append(slices.Clip(p), step{key: key}) }

func (p path) withElement(e element) path { return append(slices.Clip(p), step{element: &e}) }

// pointer returns the JSON pointer, with the base render's list indexes.
func (p path) pointer() string {
	pointer := ""
	for _, s := range p {
		if s.element != nil {
			pointer = jsontree.Index(pointer, s.element.index)
		} else {
			pointer = jsontree.Child(pointer, s.key)
		}
	}
	return pointer
}

func (p path) withValue(key string, value any) path {
	return append(slices.Clip(p), step{key: key, only: value})
}

// needsJQ reports whether a JSON pointer would say too little, or has an empty key, which json-patch misreads.
func (p path) needsJQ() bool {
	return slices.ContainsFunc(p, func(s step) bool { return s.element != nil || s.only != nil || s.key == "" })
}

func (p path) endsAtElement() bool { return len(p) > 0 && p[len(p)-1].element != nil }

func (p path) hasKey(keys ...string) bool {
	return slices.ContainsFunc(p, func(s step) bool { return slices.Contains(keys, s.key) })
}

// frozenList returns the outermost list on the path that a sync copies whole from the live object.
func (p path) frozenList() (path, bool) {
	i := slices.IndexFunc(p, func(s step) bool { return s.element != nil && !s.element.merged })
	if i < 0 {
		return nil, false
	}
	return p[:i], true
}

// jq returns the path as an expression that Argo CD can run inside del().
func (p path) jq() string {
	var expression strings.Builder
	fresh := true // the expression so far is empty or ends in a filter
	for _, s := range p {
		part := jqKey(s.key)
		switch {
		case s.element == nil:
		case s.element.condition == "":
			part = "[" + strconv.Itoa(s.element.index) + "]"
		default:
			// With ?, a live object that lacks the list does not fail the expression.
			part = "[]? | select(" + s.element.condition + ")"
		}
		if fresh {
			if expression.Len() > 0 {
				expression.WriteString(" | ")
			}
			part = "." + strings.TrimPrefix(part, ".")
		}
		expression.WriteString(part)
		if s.only != nil {
			expression.WriteString(" | select(. == " + jqLiteral(s.only) + ")")
		}
		fresh = s.element != nil && s.element.condition != ""
	}
	return expression.String()
}

var jqIdentifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func jqKey(key string) string {
	if jqIdentifier.MatchString(key) {
		return "." + key
	}
	return "[" + jqLiteral(key) + "]"
}

// jqLiteral spells a scalar. JSON doubles a backslash, so text cannot start an interpolation.
func jqLiteral(scalar any) string {
	literal, _ := json.Marshal(scalar) // it was decoded from JSON
	return string(literal)
}
