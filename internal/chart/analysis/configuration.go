package analysis

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// timeWord matches the parts of a time that two times may have in common: digits, offsets and zones.
var timeWord = regexp.MustCompile(`^(?:[+\d]+|[A-Z]{3,4})$`)

// holdsConfiguration guesses whether a varying text also holds, or hashes, something that a user could change.
func (e *evidence) holdsConfiguration(contrasts []contrast, followsClock bool) bool {
	stable, _ := splitWords(contrasts)
	if followsClock {
		stable = slices.DeleteFunc(stable, timeWord.MatchString)
	}
	if e.wordsAreConfiguration(stable) || slices.ContainsFunc(contrasts, e.isJoinedToConfiguration) {
		return true
	}

	// The text itself is all generated. If it is a hash, the question moves on to what was hashed.
	var inputs []contrast
	for _, c := range contrasts {
		if input, ok := c.hashInputs(); ok {
			inputs = append(inputs, input)
		}
	}
	if len(inputs) == 0 {
		// Only a steered render shows what a password hash was made from. Without one, assume a real password.
		return !e.isSteered() && bcryptPrefix.MatchString(contrasts[0].base)
	}
	// If the hash varies and its input does not, it is a fixed input with a random salt.
	inputVaries := slices.ContainsFunc(inputs, func(c contrast) bool { return c.base != c.other })
	return !inputVaries || e.holdsConfiguration(inputs, followsClock)
}

// wordsAreConfiguration judges the words of a string that are the same in every sample.
func (e *evidence) wordsAreConfiguration(stable []string) bool {
	if len(stable) != 1 {
		return len(stable) > 1
	}
	// A lone word is most often just a label for the random part, as in --token=RANDOM.
	isPEMBlock := strings.HasPrefix(stable[0], "-----")
	return isPEMBlock || e.isChartValue(stable[0])
}

// isJoinedToConfiguration looks for a value of the chart, or a hash of something
// fixed, that is not a word of its own because it touches the varying part.
func (e *evidence) isJoinedToConfiguration(c contrast) bool {
	const shortestValue = 3 // Two random strings share shorter stretches by chance.
	isPunctuation := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, part := range sharedParts(c.base, c.other) {
		part = strings.TrimFunc(part, isPunctuation)
		i, showsHash := findHash(c.baseHashes, part, "")
		isFixedHash := showsHash && slices.Contains(c.otherHashes, c.baseHashes[i])
		if isFixedHash {
			return true
		}
		if len(part) >= shortestValue && e.isChartValue(part) {
			return true
		}
	}
	return false
}

// isChartValue reports whether the text is one of the scalars in the chart's values.
func (e *evidence) isChartValue(text string) bool {
	if e.valueTexts == nil {
		e.valueTexts = map[string]bool{}
		jsontree.Walk(e.values, "", func(_ string, value any) { e.valueTexts[fmt.Sprint(value)] = true })
	}
	return e.valueTexts[text]
}
