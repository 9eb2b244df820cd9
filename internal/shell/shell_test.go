package shell

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestWord(t *testing.T) {
	testkit.Equal(t, "a plain word", "owner=helm,name=a-1", Word("owner=helm,name=a-1"))
	testkit.Equal(t, "a command", `'$(x) '\''y'`, Word("$(x)\n'y"))
}

// FuzzWord checks that any name is one word of a command, by reading it back as a shell does.
func FuzzWord(f *testing.F) {
	f.Add("a'; rm -rf $HOME #")
	f.Fuzz(func(t *testing.T, name string) {
		word, read, quoted := Word(name), "", false
		for i := 0; i < len(word); i++ {
			switch c := word[i]; {
			case c == '\'':
				quoted = !quoted
			case !quoted && c == '\\':
				i, read = i+1, read+word[i+1:i+2]
			case !quoted && strings.IndexByte(" \t\n$`\"|&;<>()*?[#~!{", c) >= 0:
				t.Fatalf("%q is unquoted in %s", c, word)
			default:
				read += word[i : i+1]
			}
		}
		testkit.Equal(t, "read back", lineBreaks.Replace(name), read)
	})
}
