package markdown

import (
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"one\ntwo | <b> [x](y) $z$": `one two \| \<b\> \[x\](y) \$z\$`,
		"*a* `b` ~c~ &amp;":         "\\*a\\* \\`b\\` \\~c\\~ \\&amp;",
		"__init__ and LOG_LEVEL":    `\_\_init\_\_ and LOG_LEVEL`,
		"@one (@two) @three":        "@\u200bone (@\u200btwo) @\u200bthree",
		"shop@sha256:abc":           "shop@sha256:abc",
	} {
		testkit.Equal(t, text, want, Text(text))
	}
}

func TestCodeCannotBeEndedFromWithin(t *testing.T) {
	testkit.Equal(t, "a plain span", "`a b`", Span("a\nb"))
	testkit.Equal(t, "a span with backticks", "``` `a`` ```", Span("`a``"))
	testkit.Equal(t, "a block with a fence", "````yaml\na\n```\n````", Block("yaml", "a\n```\n"))
}
