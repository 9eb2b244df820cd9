package identifier_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// violation is the rule that a value breaks, and where. It is zero for a valid value.
type violation struct {
	Rule     identifier.Rule
	Position int
}

func violationOf(t *testing.T, err error) violation {
	t.Helper()
	if err == nil {
		return violation{}
	}
	var failure *identifier.Error
	if !errors.As(err, &failure) {
		t.Fatalf("%v is not an *identifier.Error", err)
	}
	return violation{Rule: failure.Rule, Position: failure.Position}
}

// TestValidate has the values for which the rules of labels change nothing.
func TestValidate(t *testing.T) {
	for value, want := range map[string]violation{
		"my_app2":                {},
		"Or":                     {},
		strings.Repeat("a", 63):  {},
		"":                       {identifier.RuleEmpty, 0},
		"1a":                     {identifier.RuleFirstCharacter, 0},
		"my-app":                 {identifier.RuleCharacter, 2},
		"aé":                     {identifier.RuleCharacter, 1},
		"stepGroup":              {identifier.RuleReserved, 0},
		"status":                 {identifier.RuleReserved, 0},
		strings.Repeat("a", 129): {identifier.RuleLength, 128},
	} {
		testkit.Equal(t, value+" as an identifier", want, violationOf(t, identifier.Validate(value)))
		testkit.Equal(t, value+" as a label value", want, violationOf(t, identifier.ValidateLabelValue(value)))
	}
}

func TestIdentifiersThatAreNoLabelValues(t *testing.T) {
	for value, want := range map[string]violation{
		"_internal":              {identifier.RuleLabelEnds, 0},
		"x_":                     {identifier.RuleLabelEnds, 1},
		"a$b":                    {identifier.RuleLabelCharacter, 1},
		strings.Repeat("a", 128): {identifier.RuleLabelLength, 63},
	} {
		testkit.Equal(t, value+" as an identifier", nil, identifier.Validate(value))
		testkit.Equal(t, value+" as a label value", want, violationOf(t, identifier.ValidateLabelValue(value)))
	}
}

func TestInvalidReferences(t *testing.T) {
	for text, want := range map[string]violation{
		"org.1":     {identifier.RuleFirstCharacter, 4},
		"account.":  {identifier.RuleEmpty, 8},
		"org.org.x": {identifier.RuleCharacter, 7},
		"project.x": {identifier.RuleCharacter, 7},
	} {
		_, err := identifier.ParseRef(text)
		testkit.Equal(t, text, want, violationOf(t, err))
	}
}

func TestSuggest(t *testing.T) {
	for text, want := range map[string]string{
		"my-app":      "my_app",
		"a__b":        "a__b",
		"_x_":         "x",
		"2048":        "id_2048",
		"org":         "org_id",
		"Café Müller": "Cafe_Muller",
		"":            "id_e3b0c4",
	} {
		testkit.Equal(t, text, want, identifier.Suggest(text))
	}
}

func TestSecretExpressions(t *testing.T) {
	for text, want := range map[string]error{
		`<+secrets.getValue('org.db-password')>`: nil,
		`<+secrets.getValue(db)>`:                identifier.ErrMalformed,
		`<+secrets.getValue("db")`:               identifier.ErrMalformed,
		`<+secret.getvalue("db")>`:               identifier.ErrMalformed,
		`<+secrets.getValue("db')>`:              identifier.ErrMalformed,
		`<+secrets.getValue("a b")>`:             identifier.ErrInvalidRef,
	} {
		found := identifier.FindSecretExpressions("Secret", "<+env.name> "+text)
		if len(found) != 1 || !errors.Is(found[0].Err, want) {
			t.Errorf("%s: got %v, want %v", text, found, want)
		}
	}
}

// FuzzValues holds the label rule against apimachinery's, and checks what Suggest promises.
func FuzzValues(f *testing.F) {
	seeds := []string{"my-app", "_", "a$", "org.x", "null", "日本", strings.Repeat("a-", 70), strings.Repeat("9", 62)}
	for _, seed := range seeds {
		f.Add(seed, "my.app")
	}
	f.Fuzz(func(t *testing.T, text, other string) {
		valid := identifier.Validate(text) == nil && len(validation.IsValidLabelValue(text)) == 0
		testkit.Equal(t, "label rule", valid, identifier.ValidateLabelValue(text) == nil)
		suggested := identifier.Suggest(text)
		testkit.Equal(t, "a suggestion's error", nil, identifier.ValidateLabelValue(suggested))
		testkit.Equal(t, "left alone", valid, suggested == text)
		texts := []string{text, other, suggested, text + "-", text}
		all := identifier.SuggestAll(texts)
		for i := range texts {
			testkit.Equal(t, "an error in the batch", nil, identifier.ValidateLabelValue(all[i]))
			// Two suggestions are the same if, and only if, their texts are.
			testkit.Equal(t, "the first of its value", slices.Index(texts, texts[i]), slices.Index(all, all[i]))
		}
		testkit.Equal(t, "a valid one in the batch", suggested, all[2])
	})
}

// FuzzReferences checks that a reference prints as it was, and is found again in an expression.
func FuzzReferences(f *testing.F) {
	f.Add("account.db", "x <+secrets.")
	f.Fuzz(func(t *testing.T, text, before string) {
		for _, e := range identifier.FindSecretExpressions("Secret", before) {
			if e.Start >= e.End || e.End > len(before) {
				t.Errorf("offsets %d to %d", e.Start, e.End)
			}
		}
		if ref, err := identifier.ParseRef(text); err == nil {
			testkit.Equal(t, "printed", text, ref.String())
			found := identifier.FindSecretExpressions("Secret", before+`<+secrets.getValue("`+text+`")>`)
			testkit.Equal(t, "found", ref, found[len(found)-1].Ref)
		}
	})
}
