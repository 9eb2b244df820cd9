package resourceset

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestSlugifyCutsBetweenWords(t *testing.T) {
	testkit.Equal(t, "short", "fish-and-chips", slugify("Fish & Chips!"))
	testkit.Equal(t, "words", strings.Repeat("word-", 11)+"word", slugify(strings.Repeat("word ", 20)))
	testkit.Equal(t, "one word", strings.Repeat("a", 63), slugify(strings.Repeat("a", 70)))
}

// FuzzExpand holds that a template gives whole objects or an error.
func FuzzExpand(f *testing.F) {
	f.Add("{apiVersion: v1, kind: ConfigMap, metadata: {name: << inputs.name >>}}")
	f.Add(`<< repeat 999999999 "a" >>`)
	f.Add(`<< $m := dict >><< set $m "m" $m | toYaml >>`)
	f.Fuzz(func(t *testing.T, text string) {
		set := testkit.Object("kind: ResourceSet, spec: {inputs: [{name: a}]}")
		set.Object["spec"].(map[string]any)["resourcesTemplate"] = text
		objects, _ := Expand(t.Context(), set, nil)
		for _, object := range objects {
			testkit.Equal(t, "named", true, object.GetName() != "" && object.GetKind() != "")
		}
	})
}
