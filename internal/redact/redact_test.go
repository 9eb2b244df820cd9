package redact

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestURLs(t *testing.T) {
	for _, text := range []string{"https://u:hunter2@example.com/a", "get oci://hunter2@example.com: denied", "a https://u:hunter2@x b https://v:hunter2@y"} {
		if got := URLs(text); strings.Contains(got, "hunter2") || !strings.Contains(got, "://") {
			t.Errorf("%s gives %s", text, got)
		}
	}
	testkit.Equal(t, "without credentials", "https://example.com/a@b", URLs("https://example.com/a@b"))
}
