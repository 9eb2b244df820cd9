package conformance

import (
	"math/rand/v2"
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo/normalizers"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const normalized = `apiVersion: v1, kind: Thing, metadata: {name: t, namespace: ns, uid: u}, a: [1, {a: [k, 2, null], b: {a: 1}}, [1, 2], k],
  b: {a: null, b: [{a: 1}, {a: 2, b: k}], "0": 1, a/b: 2, "": {a: 1}}`

// checkAgainstNormalizer takes one pointer or one expression from each line.
func checkAgainstNormalizer(t *testing.T, lines string) {
	t.Helper()
	var rules rule.Set
	for text := range strings.SplitSeq(lines, "\n") {
		entry := rule.Rule{Kind: "T*"}.WithEntries(rule.Entry{Text: text, IsJQ: !strings.HasPrefix(text, "/")})
		// An expression that closes Argo CD's own bracket, or computes, is no rule that anyone means.
		if entry.Validate() != nil || strings.ContainsAny(text, "=$#") && !strings.Contains(text, "select(") ||
			strings.Index(text+"(", "(") > strings.Index(text+")", ")") {
			return
		}
		rules = append(rules, entry)
	}

	want := testkit.Object(normalized)
	normalizer := testkit.Must(normalizers.NewIgnoreNormalizer(argoRules(rules), nil, normalizers.IgnoreNormalizerOpts{}))
	// Argo CD cannot go on with an object that has lost what identifies it.
	if normalizer.Normalize(want) != nil || want.GetName() == "" || want.GetKind() == "" {
		return
	}
	testkit.Equal(t, lines, jsontree.Canonical(want.Object), jsontree.Canonical(rules.Without(testkit.Object(normalized)).Object))
}

func argoRules(rules rule.Set) (converted []argov1.ResourceIgnoreDifferences) {
	for _, r := range rules {
		converted = append(converted, argov1.ResourceIgnoreDifferences(r))
	}
	return converted
}

func TestRulesRemoveWhatArgoCDRemoves(t *testing.T) {
	keys := []string{"/a", "/b", "/0", "/1", "/2", "/-1", "/-9", "/9", "/a~1b", "/", "/-", "/01"}
	steps := []string{
		".a", ".b", ".[0]", ".[1]", ".[-1]", ".[9]", ".[]", ".[]?", ".a?", ".[1:]", ".[:-1]", ".[1:3]", `.["0"]`, `.[""]`, "(.a, .b)", "..",
		"select(. == 1)", `select(.a? == 2)`, `select(type == "array")`, "first", "keys",
	}
	random := rand.New(rand.NewPCG(1, 2))
	some := func(parts []string, first, separator string) string {
		for range random.IntN(4) {
			first += separator + parts[random.IntN(len(parts))]
		}
		return first
	}
	for range 3000 {
		var lines []string
		for range 1 + random.IntN(3) {
			if root := string("ab"[random.IntN(2)]); random.IntN(2) == 0 {
				lines = append(lines, some(keys, "/"+root, ""))
			} else {
				lines = append(lines, some(steps, "."+root, " | "))
			}
		}
		checkAgainstNormalizer(t, strings.Join(lines, "\n"))
	}
}

func FuzzRulesAgainstNormalizer(f *testing.F) {
	f.Add("/a/0\n/a/0/a/-1")
	f.Add(".a[1:] | .[0].a[]\n.b.b[] | select(.a == 2) | .b")
	f.Fuzz(checkAgainstNormalizer)
}
