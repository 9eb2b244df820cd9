package yamledit

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Append adds items to the list at a JSON pointer. It makes the list, and the maps above it, if they are missing.
func (o *Object) Append(pointer string, items ...any) error {
	if len(items) == 0 {
		return nil
	}
	return o.edit(pointer, func(d *document, keys []string) (splice, any) {
		list := jsontree.Get[[]any](d.value, keys...)
		wanted := withValue(d.value, keys, slices.Concat(list, jsontree.Get[[]any](plain(items))))
		if steps := d.follow(keys); len(steps) == len(keys) && len(list) > 0 {
			return d.addEntry(last(steps).value, items), wanted
		}
		return d.addField(keys, items), wanted
	})
}

// Add sets a field that the object does not have.
func (o *Object) Add(pointer string, value any) error {
	return o.edit(pointer, func(d *document, keys []string) (splice, any) {
		return d.addField(keys, value), withValue(d.value, keys, plain(value))
	})
}

// Remove takes out a key or an item, and with it a map or a list that has nothing else.
func (o *Object) Remove(pointer string) error {
	return o.edit(pointer, func(d *document, keys []string) (splice, any) {
		steps := d.follow(keys)
		if len(steps) < len(keys) {
			return splice{}, nil
		}
		for len(steps) > 1 && last(steps).isOnlyEntry() {
			steps = steps[:len(steps)-1]
		}
		return d.removeEntry(last(steps)), without(d.value, keys[:len(steps)])
	})
}

// Comment returns what follows the prefix in the comment on the line above a key, or "".
func (o *Object) Comment(pointer, prefix string) string {
	d, err := o.document()
	if err != nil {
		return ""
	}
	start, end, _ := d.commentAbove(slices.Concat(o.keys, jsontree.Split(pointer)), prefix)
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(d.text[start:end]), "# "+prefix))
}

// SetComment writes that comment or, for an empty string, removes it. It does nothing
// where there can be none: in JSON, and above a key that does not start its line.
func (o *Object) SetComment(pointer, prefix, text string) error {
	return o.edit(pointer, func(d *document, keys []string) (splice, any) {
		start, end, indent := d.commentAbove(keys, prefix)
		line := ""
		if text != "" && indent >= 0 && !d.isJSON {
			line = d.lines("# "+prefix+" "+text+"\n", indent)
		}
		return splice{start, end, line}, d.value
	})
}

// edit takes a function that returns a change to the text, and the value that the document then has to have.
func (o *Object) edit(pointer string, change func(d *document, keys []string) (splice, any)) error {
	d, err := o.document()
	if err != nil {
		return err
	}
	edit, wanted := change(d, slices.Concat(o.keys, jsontree.Split(pointer)))
	return o.apply([]splice{edit}, wanted)
}

// apply changes the text only if it then parses to the wanted value.
func (p *piece) apply(splices []splice, wanted any) error {
	slices.SortStableFunc(splices, func(a, b splice) int { return a.start - b.start })
	var text strings.Builder
	done := 0
	for _, s := range splices {
		if s.start < done || s.end < s.start || s.end > len(p.text) {
			return ErrLayout
		}
		text.WriteString(p.text[done:s.start] + s.text)
		done = s.end
	}
	text.WriteString(p.text[done:])
	if _, got, err := parse(text.String()); err != nil || !reflect.DeepEqual(got, wanted) {
		return ErrLayout
	}
	p.text = text.String()
	return nil
}

// step is one entry of a map or a list.
type step struct {
	parent *yaml.Node
	// index counts the parent's entries. The key is nil in a list.
	index      int
	key, value *yaml.Node
}

func (s step) isOnlyEntry() bool { return len(entriesOf(s.parent)) == 1 }

func entriesOf(parent *yaml.Node) []step {
	var entries []step
	if parent.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(parent.Content, 2) {
			entries = append(entries, step{parent: parent, index: len(entries), key: pair[0], value: pair[1]})
		}
		return entries
	}
	for i, item := range parent.Content {
		entries = append(entries, step{parent: parent, index: i, value: item})
	}
	return entries
}

// follow returns the entries that the keys lead through, as far as the text spells them out.
func (d *document) follow(keys []string) []step {
	var steps []step
	node := d.root
	for _, key := range keys {
		entries := entriesOf(node)
		i := slices.IndexFunc(entries, func(s step) bool {
			return s.key != nil && s.key.Value == key || s.key == nil && strconv.Itoa(s.index) == key
		})
		if i < 0 {
			break
		}
		steps, node = append(steps, entries[i]), entries[i].value
	}
	return steps
}

// addField puts a value at keys, where the text has none or an empty one.
func (d *document) addField(keys []string, value any) splice {
	steps := d.follow(keys)
	for _, key := range slices.Backward(keys[len(steps):]) {
		value = map[string]any{key: value}
	}
	if len(steps) == 0 {
		return d.addEntry(d.root, value)
	}
	if deepest := last(steps); len(deepest.value.Content) == 0 {
		return d.fillEmpty(deepest, value)
	}
	return d.addEntry(last(steps).value, value)
}

func last[T any](items []T) T { return items[len(items)-1] }

// withValue returns a copy of a tree that has the value at keys.
func withValue(tree any, keys []string, value any) any {
	if len(keys) == 0 {
		return value
	}
	inner := withValue(jsontree.Get[any](tree, keys[0]), keys[1:], value)
	if items, isList := tree.([]any); isList {
		items = slices.Clone(items)
		if i, err := strconv.Atoi(keys[0]); err == nil && i >= 0 && i < len(items) {
			items[i] = inner
		}
		return items
	}
	fields := jsontree.Merge(jsontree.Get[map[string]any](tree), nil)
	fields[keys[0]] = inner
	return fields
}

// without returns a copy of a tree that lacks the entry at keys. The tree has to have it.
func without(tree any, keys []string) any {
	above, key := keys[:len(keys)-1], last(keys)
	if items, isList := jsontree.Get[any](tree, above...).([]any); isList {
		i, _ := strconv.Atoi(key) // It has led to an item.
		return withValue(tree, above, slices.Delete(slices.Clone(items), i, i+1))
	}
	fields := jsontree.Merge(jsontree.Get[map[string]any](tree, above...), nil)
	delete(fields, key)
	return withValue(tree, above, fields)
}
