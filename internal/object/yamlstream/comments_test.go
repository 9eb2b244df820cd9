package yamlstream_test

import (
	"testing"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func valueOf(text string) any {
	documents, err := yamlstream.Chunk{Text: text}.Decode()
	if err != nil || len(documents) != 1 {
		return nil
	}
	return documents[0].Value
}

func TestMarshalLike(t *testing.T) {
	const commented = "# Why z.\nz: 1 # one\nlist:\n# First.\n- b: x # ex\n  a: w\nmap: # a map\n  k: v\n"
	for name, test := range map[string]struct {
		originals   []string
		value, want string
	}{
		"unchanged":            {[]string{commented}, commented, commented},
		"a changed value":      {[]string{"# Held back.\nb: 1 # one\na: 2 # two\n"}, "{a: 2, b: 3}", "b: 3\na: 2 # two\n"},
		"a variable":           {[]string{"a: ${A} # given\n"}, "a: x", "a: x # given\n"},
		"a key of no original": {[]string{"z: 1\n"}, "{a: 1, z: 1}", "z: 1\na: 1\n"},
		"a patch": {[]string{"b: 1 # base\na: 1 # kept\n", "b: 2 # patch\n"}, "{a: 1, b: 2}",
			"b: 2 # patch\na: 1 # kept\n"},
		"an alias": {[]string{"b: &tag v1 # mark\na: *tag\n"}, "{a: v1, b: v1}", "b: v1 # mark\na: v1 # mark\n"},
		"a merge key": {[]string{"a: &m\n  k: v # c\nb:\n  <<: *m\n"}, "{a: {k: v}, b: {k: v}}",
			"a:\n  k: v # c\nb:\n  k: v # c\n"},
		"text that needs its quotes": {[]string{"a: yes # text\n"}, "a: 'yes'", "a: \"yes\" # text\n"},
		"a broken original":          {[]string{"a: ["}, "a: 1", "a: 1\n"},
	} {
		var originals []yamlstream.Original
		for _, text := range test.originals {
			originals = append(originals, yamlstream.Original{Text: text})
		}
		testkit.Equal(t, name, test.want, string(testkit.Must(yamlstream.MarshalLike(valueOf(test.value), originals))))
	}
}

// FuzzMarshalLike holds that no comment changes a value.
func FuzzMarshalLike(f *testing.F) {
	f.Add("# a\nk: | # b\n  text\n# c\nl: [1, {m: {}}] # d\n", "k: x # e\n")
	f.Add("a: &x {b: 1} # c\nd:\n  <<: *x\n  e: [] # f\n", "a: &y {<<: *y}")
	f.Fuzz(func(t *testing.T, text, other string) {
		value := valueOf(text)
		plain, err := yamlstream.Marshal(value)
		if err != nil {
			return
		}
		written := testkit.Must(yamlstream.MarshalLike(value, []yamlstream.Original{{Text: text}, {Text: other}}))
		testkit.Equal(t, string(written), jsontree.Canonical(valueOf(string(plain))), jsontree.Canonical(valueOf(string(written))))
	})
}
