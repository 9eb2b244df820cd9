package analysis

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/render"
)

// decodePair removes the layers of base64 that both texts have around text.
func decodePair(a, b string) (string, string) {
	for {
		plainA, okA := decodeText(a)
		plainB, okB := decodeText(b)
		if !okA || !okB {
			return a, b
		}
		a, b = plainA, plainB
	}
}

func decodeText(encoded string) (string, bool) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	text := string(data)
	binary := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	return text, err == nil && text != "" && utf8.ValidString(text) && !strings.ContainsFunc(text, binary)
}

var (
	// A PEM block counts as one word, and base64 is not cut at + and /.
	wordPattern = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]+-----.*?-----END [A-Z ]+-----|[\pL\pN+/]{2,}`)
	bcryptLead  = regexp.MustCompile(`\$2[aby]\$\d\d\$`)
	hexDigest   = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{63,64}|[0-9a-f]{128})$`)
	timeWord    = regexp.MustCompile(`^(?:[+\d]+|[A-Z]{3,4})$`) // digits, offsets and zones
)

func words(text string) []string {
	return wordPattern.FindAllString(bcryptLead.ReplaceAllString(text, " "), -1)
}

// contrast is a varying text in the base and in one sample that differs from it.
type contrast struct {
	base, other             string
	baseHashes, otherHashes []render.Hash
}

// contrasts returns the field's text against each sample in which it differs.
func (a *analyzer) contrasts(d *difference) []contrast {
	var contrasts []contrast
	for i, value := range d.values {
		if value != d.values[0] {
			base, other := decodePair(fmt.Sprint(d.values[0]), fmt.Sprint(value))
			contrasts = append(contrasts, contrast{base, other, a.samples[0].trace.Hashes, a.samples[i].trace.Hashes})
		}
	}
	return contrasts
}

// splitWords divides the words of the base text into those that every contrast keeps, and the rest.
func splitWords(contrasts []contrast) (stable, varying []string) {
	kept := map[string]int{}
	for _, c := range contrasts {
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words(c.other)))) {
			kept[word]++
		}
	}
	for _, word := range words(contrasts[0].base) {
		if kept[word] == len(contrasts) {
			stable = append(stable, word)
		} else {
			varying = append(varying, word)
		}
	}
	return stable, varying
}

// hashed returns what went into the varying hash that the text shows, if it shows one.
func (c contrast) hashed() (contrast, bool) {
	base, inBase := hashShown(c.base, c.other, c.baseHashes)
	other, inOther := hashShown(c.other, c.base, c.otherHashes)
	// Each level searches only earlier calls, so the recursion ends.
	if !inBase || !inOther {
		return contrast{}, false
	}
	inputs := contrast{baseHashes: c.baseHashes[:base], otherHashes: c.otherHashes[:other]}
	inputs.base, inputs.other = decodePair(c.baseHashes[base].Input, c.otherHashes[other].Input)
	return inputs, true
}

// hashShown finds a hash, perhaps cut short, that text has and unlike lacks.
func hashShown(text, unlike string, hashes []render.Hash) (int, bool) {
	const lead = 5 // charts cut checksums this short
	i := slices.IndexFunc(hashes, func(h render.Hash) bool {
		return len(h.Output) >= lead && strings.Contains(text, h.Output[:lead]) && !strings.Contains(unlike, h.Output[:lead])
	})
	return i, i >= 0
}

// holdsConfiguration reports whether a varying text also holds, or hashes, something that a user could change.
func (a *analyzer) holdsConfiguration(contrasts []contrast, followsClock bool) bool {
	stable, _ := splitWords(contrasts)
	if followsClock {
		stable = slices.DeleteFunc(stable, timeWord.MatchString)
	}
	// A lone word is most often a label for the random part, as in --token=RANDOM.
	if len(stable) > 1 || len(stable) == 1 && (strings.HasPrefix(stable[0], "-----") || a.isValue(stable[0])) {
		return true
	}
	if slices.ContainsFunc(contrasts, a.isJoinedToConfiguration) {
		return true
	}
	var inputs []contrast
	for _, c := range contrasts {
		if input, ok := c.hashed(); ok {
			inputs = append(inputs, input)
		}
	}
	if len(inputs) == 0 {
		// Without a trace, what a password hash was made from is unknown.
		return a.samples[0].variant == nil && bcryptLead.MatchString(contrasts[0].base)
	}
	salted := !slices.ContainsFunc(inputs, func(c contrast) bool { return c.base != c.other })
	return salted || a.holdsConfiguration(inputs, followsClock)
}

// isJoinedToConfiguration finds a value, or a hash of something fixed, that no separator sets off from the varying part.
func (a *analyzer) isJoinedToConfiguration(c contrast) bool {
	const shortestValue = 3 // two hashes share fewer characters by chance
	for _, part := range sharedParts(c.base, c.other) {
		part = strings.TrimFunc(part, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		if i, showsHash := hashShown(part, "", c.baseHashes); showsHash && slices.Contains(c.otherHashes, c.baseHashes[i]) || len(part) >= shortestValue && a.isValue(part) {
			return true
		}
	}
	return false
}

// sharedParts returns the stretches in which two texts agree: anywhere if they have one length, or else at their ends.
func sharedParts(a, b string) []string {
	if len(a) != len(b) {
		length, head, tail := min(len(a), len(b)), 0, 0
		for head < length && a[head] == b[head] {
			head++
		}
		for tail < length && a[len(a)-1-tail] == b[len(b)-1-tail] {
			tail++
		}
		return []string{a[:head], a[len(a)-tail:]}
	}
	var parts []string
	start := 0
	for i := range len(a) + 1 {
		if i == len(a) || a[i] != b[i] {
			if i > start {
				parts = append(parts, a[start:i])
			}
			start = i + 1
		}
	}
	return parts
}

func (a *analyzer) isValue(word string) bool {
	if a.valueTexts == nil {
		a.valueTexts = map[string]bool{}
		jsontree.Walk(a.values, "", func(_ string, value any) { a.valueTexts[fmt.Sprint(value)] = true })
	}
	return a.valueTexts[word]
}
