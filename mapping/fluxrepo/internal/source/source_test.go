package source

import (
	"testing"
	"testing/fstest"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestFiltered(t *testing.T) {
	files := fstest.MapFS{"a.yaml": {}, "logo.png": {}, "docs/b.yaml": {}, ".github/c.yaml": {}}
	for ignore, want := range map[string][]string{
		"":           {"a.yaml", "docs/b.yaml"},
		"/docs":      {".github/c.yaml", "a.yaml", "logo.png"},
		"/*\n!/docs": {"docs/b.yaml"},
	} {
		testkit.Equal(t, ignore, want, testkit.Must(List(files, "")).Filtered(ignore).Under("."))
	}
}

func TestCopyFrom(t *testing.T) {
	from := testkit.Must(List(fstest.MapFS{"apps/a.yaml": {}, "apps/deep/b.yaml": {}}, ""))
	for rule, want := range map[string][]string{
		"from: '@r/apps/**', to: '@artifact/'":                    {"a.yaml", "deep/b.yaml"},
		"from: '@r/apps/*.yaml', to: '@artifact/x/'":              {"x/apps/a.yaml"},
		"from: '@r/apps/a.yaml', to: '@artifact/c.yaml'":          {"c.yaml"},
		"from: '@r/apps/**', to: '@artifact/', exclude: [b.yaml]": {"a.yaml"},
	} {
		tree := New()
		testkit.Check(tree.CopyFrom(from, testkit.Object(rule).Object))
		testkit.Equal(t, rule, want, tree.Under("."))
	}
}
