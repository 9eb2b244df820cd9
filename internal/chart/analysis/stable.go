package analysis

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/argobridge/argobridge/internal/chart/render"
)

// A generated field often holds more than chance: a configuration file with a password in it, a checksum of that
// file, a certificate for some hosts. This file tells that stable part from the rest, so that two revisions can be compared.

// token matches a PEM block, a word with the padding of base64, or any other character.
var token = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]+-----.*?-----END [A-Z ]+-----|[\pL\pN+/]+=*|.`)

// stableDigest changes with all that a field holds or hashes, but for its random values and its clock. It is "" if nothing else is there.
func (e *evidence) stableDigest(d *difference) string {
	// The base has each map in order, so that is as stable as a constant.
	byChance := *d
	byChance.values = slices.Clone(d.values)
	for i := range e.samples {
		if e.samples[i].hasCause(anotherMapOrder) {
			byChance.values[i] = d.values[0]
		}
	}
	text := fmt.Sprint(d.values[0])
	if contrasts := e.contrasts(&byChance); len(contrasts) > 0 {
		text = stablePart(contrasts, e.base().trace.Draws)
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))
}

// stablePart returns the base text, with what is stable inside each varying token in the place of that token.
func stablePart(contrasts []contrast, draws []render.Draw) string {
	base := token.FindAllString(bcryptPrefix.ReplaceAllString(contrasts[0].base, " "), -1)
	varying := make([][]contrast, len(base))
	for _, c := range contrasts {
		for i, other := range counterparts(base, token.FindAllString(bcryptPrefix.ReplaceAllString(c.other, " "), -1)) {
			if other != base[i] {
				varying[i] = append(varying[i], contrast{base[i], other, c.baseHashes, c.otherHashes})
			}
		}
	}
	for i := range base {
		if varying[i] != nil {
			base[i] = stableWithin(varying[i], draws)
		}
	}
	return strings.Join(base, "")
}

// counterparts returns the token that another string has in the place of each one. If the strings do not line up, a token is its
// own counterpart as long as it is anywhere in the other, and long enough not to be there by chance.
func counterparts(base, other []string) []string {
	if len(base) == len(other) {
		return other
	}
	isInOther, found := positionsOf(other), make([]string, len(base))
	for i, one := range base {
		if _, isThere := isInOther[one]; isThere && len(one) > 2 {
			found[i] = one
		}
	}
	return found
}

// stableWithin looks into a token that varies: a certificate, a string in base64, or a hash.
func stableWithin(tokens []contrast, draws []render.Draw) string {
	if certificates := parseCredentials([]string{tokens[0].base}).certificates; len(certificates) > 0 {
		return fmt.Sprint(slices.Sorted(slices.Values(certificates[0].DNSNames)), certificates[0].IPAddresses, certificates[0].Subject.CommonName)
	}
	var inner []contrast
	for _, c := range tokens {
		decoded := c
		decoded.base, decoded.other = decodePair(c.base, c.other)
		if inputs, isHash := c.hashInputs(); isHash {
			inner = append(inner, inputs)
		} else if decoded.base != c.base {
			inner = append(inner, decoded)
		}
	}
	if len(inner) < len(tokens) {
		return besideDraws(tokens, draws)
	}
	return stablePart(inner, draws)
}

// besideDraws returns what a word has beside its random values, as a path with a token in it has, if each other render has that too.
func besideDraws(tokens []contrast, draws []render.Draw) string {
	const shortest = 6 // A shorter one may be there by chance.
	rest := tokens[0].base
	for _, draw := range draws {
		if len(draw.Text) >= shortest {
			rest = strings.ReplaceAll(rest, draw.Text, " ")
		}
	}
	for piece := range strings.FieldsSeq(rest) {
		if slices.ContainsFunc(tokens, func(c contrast) bool { return !strings.Contains(c.other, piece) }) {
			return ""
		}
	}
	return strings.TrimSpace(rest)
}
