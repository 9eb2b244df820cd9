package identifier

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var separators = regexp.MustCompile(`[^A-Za-z0-9]+`)

// Suggest returns a readable value that passes [ValidateLabelValue], for any
// text: "my-app" gives "my_app". It leaves such a value alone. Different texts can give the same value; see [SuggestAll].
func Suggest(text string) string {
	if ValidateLabelValue(text) == nil {
		return text
	}
	value := strings.Trim(separators.ReplaceAllString(withoutAccents(text), "_"), "_")
	switch {
	case value == "":
		return withHash("id", text)
	case isDigit(value[0]):
		value = "id_" + value
	case isReserved(value):
		value += "_id"
	}
	if len(value) > maxLabelValue {
		return withHash(value, text)
	}
	return value
}

// withoutAccents keeps Western European words readable.
func withoutAccents(text string) string {
	accented, plain := []rune("àáâãäåçèéêëìíîïñòóôõöøùúûüýÿÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝß"), "aaaaaaceeeeiiiinoooooouuuuyyAAAAAACEEEEIIIINOOOOOOUUUUYs"
	return strings.Map(func(r rune) rune {
		if i := slices.Index(accented, r); i >= 0 {
			return rune(plain[i])
		}
		return r
	}, text)
}

func withHash(stem, identity string) string {
	sum := sha256.Sum256([]byte(identity))
	suffix := fmt.Sprintf("_%x", sum[:3])
	return strings.TrimRight(stem[:min(len(stem), maxLabelValue-len(suffix))], "_") + suffix
}

// SuggestAll is [Suggest] for several texts, and keeps different ones different:
// those that would collide get a hash. Valid texts stay as they are, and the order of the texts does not matter.
func SuggestAll(texts []string) []string {
	distinct := slices.Compact(slices.Sorted(slices.Values(texts)))
	claims, chosen := map[string]int{}, map[string]string{}
	for _, text := range distinct {
		chosen[text] = Suggest(text)
		claims[chosen[text]]++
	}
	for _, text := range distinct {
		stem := chosen[text]
		if stem == text || claims[stem] == 1 {
			continue
		}
		for identity := text; claims[chosen[text]] > 0; identity += "\x00" {
			chosen[text] = withHash(stem, identity)
		}
		claims[chosen[text]]++
	}
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = chosen[text]
	}
	return values
}
