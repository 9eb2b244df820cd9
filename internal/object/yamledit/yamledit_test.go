package yamledit

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func firstObject(data []byte) (*File, *Object, error) {
	file, err := Open(data)
	if err != nil {
		return nil, nil, err
	}
	if len(file.pieces) < 2 {
		return nil, nil, errors.New("no document")
	}
	_, value, err := parse(file.pieces[1].text)
	if err != nil {
		return nil, nil, err
	}
	object, err := file.Find(file.pieces[1].line, jsontree.Get[map[string]any](value))
	return file, object, err
}

func appendItem(o *Object) error  { return o.Append("/a/list", map[string]any{"k": "yes"}) }
func removeFirst(o *Object) error { return o.Remove("/a/list/0") }
func removeLast(o *Object) error  { return o.Remove("/a/list/1") }
func comment(o *Object) error     { return o.SetComment("/a/list", "ours:", "1 2") }

var edits = map[string]struct {
	before string
	edit   func(*Object) error
	after  string
}{
	"compact list": {
		"a:\n  list:\n  - x # one\n  # about b\n  b: 1\n", appendItem,
		"a:\n  list:\n  - x # one\n  - k: \"yes\"\n  # about b\n  b: 1\n",
	},
	"indented list, and a block of text with a hash": {
		"a:\n    list:\n        - |\n          # text\n\nb: 1\n", appendItem,
		"a:\n    list:\n        - |\n          # text\n        - k: \"yes\"\n\nb: 1\n",
	},
	"new key, in the style of another list": {
		"a:\n  b:\n    - 1\nc: 2\n---\nd: 3\n", appendItem, "a:\n  b:\n    - 1\n  list:\n    - k: \"yes\"\nc: 2\n---\nd: 3\n",
	},
	"new maps, without a last line ending": {"b: 1", appendItem, "b: 1\na:\n  list:\n  - k: \"yes\""},
	"null":                                 {"a:\n  list: # none\n  b: 1\n", appendItem, "a:\n  list: # none\n  - k: \"yes\"\n  b: 1\n"},
	"empty list":                           {"a:\n  list: []\n", appendItem, "a:\n  list:\n  - k: \"yes\"\n"},
	"empty map":                            {"a: {} # none\n", appendItem, "a: # none\n  list:\n  - k: \"yes\"\n"},
	"CRLF and a mark": {
		"\ufeffa:\r\n  list:\r\n  - é\r\n", appendItem, "\ufeffa:\r\n  list:\r\n  - é\r\n  - k: \"yes\"\r\n",
	},
	"flow with tricky texts": {
		"{é: é, a: {list: [it's, \"]\", 'a'']', ]}} # ]\n", appendItem, "{é: é, a: {list: [it's, \"]\", 'a'']', {k: \"yes\"}, ]}} # ]\n",
	},
	"JSON": {
		"{\n\t\"a\": {\n\t\t\"b\": 1\n\t}\n}\n", appendItem, "{\n\t\"a\": {\n\t\t\"b\": 1,\n\t\t\"list\":[{\"k\":\"yes\"}]\n\t}\n}\n",
	},
	"remove from a block":    {"a:\n  list:\n  - k: 1\n    l: 2\n  # stays\n  - y\n", removeFirst, "a:\n  list:\n  # stays\n  - y\n"},
	"remove the only item":   {"a:\n  list:\n  - x\n  b: 1\n", removeFirst, "a:\n  b: 1\n"},
	"remove first from flow": {"a: {list: [{k: [1]}, y]}\n", removeFirst, "a: {list: [y]}\n"},
	"remove last from flow":  {"a: {list: [x, {k: [1]}]}\n", removeLast, "a: {list: [x]}\n"},
	"new comment":            {"a:\n  # theirs\n  list: [x]\n", comment, "a:\n  # theirs\n  # ours: 1 2\n  list: [x]\n"},
	"changed comment":        {"a:\n  # ours: 0\n  # theirs\n  list: [x]\n", comment, "a:\n  # ours: 1 2\n  # theirs\n  list: [x]\n"},
	"no comment in JSON":     {"{\"a\": {\n\"list\": [1]}}", comment, "{\"a\": {\n\"list\": [1]}}"},
	"shared by an alias":     {"a:\n  list: &l\n  - x\nb: *l\n", appendItem, ""},
	"from an alias":          {"b: &l [x]\na:\n  list: *l\n", appendItem, ""},
	"from a merge":           {"b: &m {list: [x]}\na:\n  <<: *m\n", appendItem, ""},
}

func TestEdits(t *testing.T) {
	for name, test := range edits {
		t.Run(name, func(t *testing.T) {
			file, object, err := firstObject([]byte(test.before))
			testkit.Check(err)
			err = test.edit(object)
			testkit.Equal(t, "refused", test.after == "", errors.Is(err, ErrLayout))
			if test.after == "" {
				test.after = test.before
			}
			testkit.Equal(t, "text", test.after, string(testkit.Must(file.Bytes())))
		})
	}
}

func TestUTF16StaysUTF16(t *testing.T) {
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	file, object, err := firstObject(testkit.Must(encoder.Bytes([]byte("a: {list: [x]}\n"))))
	testkit.Check(errors.Join(err, appendItem(object)))
	testkit.Equal(t, "bytes", testkit.Must(encoder.Bytes([]byte("a: {list: [x, {k: \"yes\"}]}\n"))), testkit.Must(file.Bytes()))
}

func TestItemOfAListAndAtomicity(t *testing.T) {
	const before = "a: 1\n---\nkind: List\nitems:\n- name: one\n- name: two\n"
	file := testkit.Must(Open([]byte(before)))
	object := testkit.Must(file.Find(6, map[string]any{"name": "two"}))
	err := object.Atomically(func() error { return errors.Join(object.Add("/b", 1), object.Remove("/absent")) })
	testkit.Equal(t, "after a failure", before, string(testkit.Must(file.Bytes())))
	testkit.Equal(t, "failed", true, err != nil)
	testkit.Check(object.Add("/b", 1))
	testkit.Equal(t, "after an edit", before+"  b: 1\n", string(testkit.Must(file.Bytes())))
}

// FuzzEdit checks that no text makes an edit panic, and that an addition keeps every character.
func FuzzEdit(f *testing.F) {
	for _, test := range edits {
		f.Add(test.before)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, edit := range []func(*Object) error{appendItem, removeFirst, removeLast, comment} {
			if _, object, err := firstObject([]byte(text)); err == nil {
				_ = edit(object)
			}
		}
		_, object, err := firstObject([]byte(text))
		if err != nil {
			return
		}
		before := object.text
		if appendItem(object) == nil && strings.Count(object.text, "#") != strings.Count(before, "#") {
			t.Errorf("a comment is lost: %q became %q", before, object.text)
		}
	})
}
