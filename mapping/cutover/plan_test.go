package cutover

import (
	"testing"

	"github.com/argobridge/argobridge/internal/testkit"
)

func TestNamesStayText(t *testing.T) {
	testkit.Equal(t, "a plain word", "owner=helm,name=a-1", shellWord("owner=helm,name=a-1"))
	testkit.Equal(t, "a command", `'$(x) '\''y'`, shellWord("$(x)\n'y"))
	testkit.Equal(t, "Markdown", `\[a\](b) \| \<c\>`, markdownText("[a](b) |\n<c>"))
}
