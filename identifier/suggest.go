package identifier

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// separators matches each stretch of anything but ASCII letters and digits.
var separators = regexp.MustCompile(`[^A-Za-z0-9]+`)

// Suggest returns a readable value that passes [ValidateLabelValue], for any
// text: "my-app" gives "my_app". It leaves such a value alone.
// Different strings can give the same value; see [SuggestAll].
func Suggest(text string) string {
	if ValidateLabelValue(text) == nil {
		return text
	}
	value := separators.ReplaceAllString(withoutAccents(text), "_")
	value = strings.Trim(value, "_")
	switch {
	case value == "":
		return withHash("id", text)
	case isDigit(value[0]):
		value = "id_" + value
	case isReserved(value):
		value += "_id"
	}
	if len(value) > maxLabelValueLength {
		return withHash(value, text)
	}
	return value
}

// withoutAccents keeps Western European words readable.
func withoutAccents(text string) string {
	// Each letter in plain stands for the one at the same place in accented.
	accented := []rune("àáâãäåçèéêëìíîïñòóôõöøùúûüýÿÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝß")
	const plain = "aaaaaaceeeeiiiinoooooouuuuyyAAAAAACEEEEIIIINOOOOOOUUUUYs"
	return strings.Map(func(r rune) rune {
		if i := slices.Index(accented, r); i >= 0 {
			return rune(plain[i])
		}
		return r
	}, text)
}

// withHash returns the stem, cut to fit a label, with a short hash of identity after it.
func withHash(stem, identity string) string {
	sum := sha256.Sum256([]byte(identity))
	suffix := fmt.Sprintf("_%x", sum[:3])
	stem = stem[:min(len(stem), maxLabelValueLength-len(suffix))]
	return strings.TrimRight(stem, "_") + suffix
}

// SuggestAll is [Suggest] for several strings, and keeps different ones different:
// those that would collide get a hash. Valid strings stay as they are, and the order of the strings does not matter.
func SuggestAll(texts []string) []string {
	distinct := slices.Compact(slices.Sorted(slices.Values(texts)))
	chosen := map[string]string{}
	// claims counts the strings that want each value.
	claims := map[string]int{}
	for _, text := range distinct {
		chosen[text] = Suggest(text)
		claims[chosen[text]]++
	}
	for _, text := range distinct {
		stem := chosen[text]
		wasValid := stem == text
		if wasValid || claims[stem] == 1 {
			continue
		}
		// The value with a hash may be taken too. Then what is hashed is changed until it is free.
		identity := text
		value := withHash(stem, identity)
		for claims[value] > 0 {
			identity += "\x00"
			value = withHash(stem, identity)
		}
		chosen[text] = value
		claims[value]++
	}
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = chosen[text]
	}
	return values
}
