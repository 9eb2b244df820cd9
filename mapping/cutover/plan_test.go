package cutover

import (
	"testing"

	"github.com/argobridge/argobridge/internal/markdown"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestUsersTextStaysText(t *testing.T) {
	testkit.Equal(t, "Markdown", `\[a\](b) \| \<c\>`, markdown.Text("[a](b) |\n<c>"))
	testkit.Equal(t, "a code block", "````sh\na ``` b\n````", markdown.Block("sh", "a ``` b"))
	testkit.Equal(t, "a command", "convert 'a b' https://git.example.com",
		commandLine([]string{"convert", "a b", "https://me:hunter2@git.example.com"}))
}
