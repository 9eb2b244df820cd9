package analysis

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/argobridge/argobridge/internal/chart/render"
)

// decodePair removes the layers of base64 that both strings have around text.
func decodePair(a, b string) (string, string) {
	for {
		decodedA, okA := decodeText(a)
		decodedB, okB := decodeText(b)
		if !okA || !okB {
			return a, b
		}
		a, b = decodedA, decodedB
	}
}

// decodeText removes one layer of base64, if what is inside is text. Many plain words are valid base64 too.
func decodeText(encoded string) (string, bool) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", false
	}
	text := string(data)
	isBinary := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	return text, text != "" && utf8.ValidString(text) && !strings.ContainsFunc(text, isBinary)
}

var (
	// wordPattern takes a PEM block as one word, and does not cut base64 at + and /.
	wordPattern = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]+-----.*?-----END [A-Z ]+-----|[\pL\pN+/]{2,}`)
	// bcryptPrefix is the version and the cost that a bcrypt hash starts with.
	bcryptPrefix = regexp.MustCompile(`\$2[aby]\$\d\d\$`)
)

// words splits a string into words. The prefix of a bcrypt hash is left out, because it would pass for configuration.
func words(text string) []string {
	return wordPattern.FindAllString(bcryptPrefix.ReplaceAllString(text, " "), -1)
}

// contrast is a varying text as it is in the base, and in one sample that differs from the base.
type contrast struct {
	base, other string
	// baseHashes and otherHashes are the hashes that the two renders took, in order.
	baseHashes, otherHashes []render.Hash
}

// contrasts returns the field's decoded text against each sample in which it differs.
func (e *evidence) contrasts(d *difference) []contrast {
	var contrasts []contrast
	for i, value := range d.values {
		if value == d.values[0] {
			continue
		}
		c := contrast{baseHashes: e.base().trace.Hashes, otherHashes: e.samples[i].trace.Hashes}
		c.base, c.other = decodePair(fmt.Sprint(d.values[0]), fmt.Sprint(value))
		contrasts = append(contrasts, c)
	}
	return contrasts
}

// splitWords divides the words of the base text into those that every contrast keeps, and the rest.
func splitWords(contrasts []contrast) (stable, varying []string) {
	timesKept := map[string]int{}
	for _, c := range contrasts {
		for _, word := range slices.Compact(sorted(words(c.other))) {
			timesKept[word]++
		}
	}
	for _, word := range words(contrasts[0].base) {
		if timesKept[word] == len(contrasts) {
			stable = append(stable, word)
		} else {
			varying = append(varying, word)
		}
	}
	return stable, varying
}

// hashInputs returns what went into the varying hash that the text shows, if it shows one.
func (c contrast) hashInputs() (contrast, bool) {
	baseAt, inBase := findHash(c.baseHashes, c.base, c.other)
	otherAt, inOther := findHash(c.otherHashes, c.other, c.base)
	if !inBase || !inOther {
		return contrast{}, false
	}
	// An input can show only hashes that were taken before it, so following inputs comes to an end.
	inputs := contrast{baseHashes: c.baseHashes[:baseAt], otherHashes: c.otherHashes[:otherAt]}
	inputs.base, inputs.other = decodePair(c.baseHashes[baseAt].Input, c.otherHashes[otherAt].Input)
	return inputs, true
}

// findHash returns the index of the first hash, perhaps cut short, that one text has and the other lacks.
func findHash(hashes []render.Hash, presentIn, absentFrom string) (int, bool) {
	const shortestChecksum = 5 // Some charts keep only this many characters of a hash.
	for i, hash := range hashes {
		if len(hash.Output) < shortestChecksum {
			continue
		}
		start := hash.Output[:shortestChecksum]
		if strings.Contains(presentIn, start) && !strings.Contains(absentFrom, start) {
			return i, true
		}
	}
	return 0, false
}

// sharedParts returns the stretches in which two strings agree: anywhere if they have one length, or else at their ends.
func sharedParts(a, b string) []string {
	if len(a) != len(b) {
		return sharedEnds(a, b)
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

// sharedEnds returns the common prefix and the common suffix of two strings.
func sharedEnds(a, b string) []string {
	tail := 0
	for tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return []string{commonPrefix(a, b), a[len(a)-tail:]}
}

func commonPrefix(a, b string) string {
	length := 0
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return a[:length]
}
