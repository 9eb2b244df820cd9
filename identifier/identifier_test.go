package identifier_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/testkit"
)

func broken(err error) string {
	if failure := (*identifier.Error)(nil); errors.As(err, &failure) {
		return fmt.Sprint(failure.Rule, " ", failure.Position)
	}
	return fmt.Sprint(err)
}

func TestValidate(t *testing.T) {
	const ok = "<nil>"
	for value, want := range map[string][2]string{
		"my_app2": {ok, ok}, "Or": {ok, ok}, "_internal": {ok, "label-ends 0"}, "x_": {ok, "label-ends 1"}, "a$b": {ok, "label-character 1"},
		"": {"empty 0", "empty 0"}, "1a": {"first-character 0", "first-character 0"}, "my-app": {"character 2", "character 2"},
		"aé": {"character 1", "character 1"}, "stepGroup": {"reserved 0", "reserved 0"}, "status": {"reserved 0", "reserved 0"},
		strings.Repeat("a", 63): {ok, ok}, strings.Repeat("a", 128): {ok, "label-length 63"}, strings.Repeat("a", 129): {"length 128", "length 128"},
	} {
		testkit.Equal(t, value, want, [2]string{broken(identifier.Validate(value)), broken(identifier.ValidateLabelValue(value))})
	}
	for text, want := range map[string]string{"org.1": "first-character 4", "account.": "empty 8", "org.org.x": "character 7", "project.x": "character 7"} {
		_, err := identifier.ParseRef(text)
		testkit.Equal(t, text, want, broken(err))
	}
}

func TestSuggest(t *testing.T) {
	for text, want := range map[string]string{
		"my-app": "my_app", "a__b": "a__b", "_x_": "x", "2048": "id_2048", "org": "org_id", "Café Müller": "Cafe_Muller", "": "id_e3b0c4",
	} {
		testkit.Equal(t, text, want, identifier.Suggest(text))
	}
}

func TestSecretExpressions(t *testing.T) {
	for text, want := range map[string]error{
		`<+secrets.getValue('org.db-password')>`: nil, `<+secrets.getValue(db)>`: identifier.ErrMalformed, `<+secrets.getValue("db")`: identifier.ErrMalformed,
		`<+secret.getvalue("db")>`: identifier.ErrMalformed, `<+secrets.getValue("db')>`: identifier.ErrMalformed, `<+secrets.getValue("a b")>`: identifier.ErrInvalidRef,
	} {
		if found := identifier.FindSecretExpressions("Secret", "<+env.name> "+text); len(found) != 1 || !errors.Is(found[0].Err, want) {
			t.Errorf("%s: got %v, want %v", text, found, want)
		}
	}
}

// FuzzValues holds the label rule against apimachinery's, and checks what Suggest promises.
func FuzzValues(f *testing.F) {
	for _, seed := range []string{"my-app", "_", "a$", "org.x", "null", "日本", strings.Repeat("a-", 70), strings.Repeat("9", 62)} {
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
