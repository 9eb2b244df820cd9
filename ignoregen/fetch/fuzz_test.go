package fetch

import (
	"slices"
	"testing"
)

// FuzzIndex checks that whatever is picked from any index is a version that it lists.
func FuzzIndex(f *testing.F) {
	f.Add("entries: {web: [{version: 1.10, urls: [a]}, {version: v2.0.0-rc.1}]}", "^1")
	f.Fuzz(func(t *testing.T, text, want string) {
		parsed, _ := parseIndex([]byte(text))
		for _, entries := range parsed {
			var versions []string
			for _, entry := range entries {
				versions = append(versions, entry.Version)
			}
			picked, err := pickVersion(want, versions)
			if err == nil && !slices.Contains(versions, picked) {
				t.Errorf("%q is not among %q", picked, versions)
			}
		}
	})
}
