package render

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
)

const (
	lower       = "abcdefghijklmnopqrstuvwxyz"
	upper       = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits      = "123456789" // A leading zero would make YAML read an octal number.
	punctuation = "._-"       // These are safe in unquoted YAML.
)

// nextRandomCall counts a call for a random value, and returns its source of randomness. Draws 0 and 1
// get the same source, as do 2 and 3 and so on. The offset is 0 for the first of such a pair and 1 for the
// second, and the caller shifts its result by it. So the two are certain to differ, and not just likely to.
func (s *steering) nextRandomCall() (source *rand.Rand, offset int) {
	s.recordUse(Random)
	s.randomCalls++
	seed := sha256.Sum256(fmt.Append(nil, s.template, s.randomCalls, s.variant.Draw/2))
	source = rand.New(rand.NewChaCha8(seed)) //nolint:gosec // The values have to be repeatable.
	return source, s.variant.Draw % 2
}

// randomText takes from each alphabet in turn, so that filtering out one class
// of characters, cutting the text or changing its case leaves the draws different.
func (s *steering) randomText(length int, alphabets ...string) string {
	const shortText = 3
	source, offset := s.nextRandomCall()
	if length <= shortText {
		s.recordUse(FewOutcomes)
	}
	text := make([]byte, s.limitCount(max(length, 0)))
	for i := range text {
		alphabet := alphabets[i%len(alphabets)]
		text[i] = alphabet[(source.IntN(len(alphabet))+offset)%len(alphabet)]
	}
	return string(text)
}

// RandAlphaNum returns letters and digits.
func (s *steering) RandAlphaNum(length int) string {
	return s.drawText(s.randomText(length, lower, upper, digits), "randAlphaNum", length)
}

// RandAlpha returns letters.
func (s *steering) RandAlpha(length int) string {
	return s.drawText(s.randomText(length, lower, upper), "randAlpha", length)
}

// RandNumeric returns digits. It counts as having few outcomes at any length, because charts take it modulo a number.
func (s *steering) RandNumeric(length int) string {
	s.recordUse(FewOutcomes)
	return s.drawText(s.randomText(length, digits), "randNumeric", length)
}

// RandAscii returns letters, digits and punctuation.
//
//nolint:revive // It is named after the template function.
func (s *steering) RandAscii(length int) string {
	return s.drawText(s.randomText(length, lower, upper, digits, lower, upper, punctuation), "randAscii", length)
}

// randomBytes returns bytes of which every bit differs between the two draws of a pair.
func (s *steering) randomBytes(length int) []byte {
	source, offset := s.nextRandomCall()
	data := make([]byte, s.limitCount(length))
	for i := range data {
		data[i] = byte(source.IntN(256) ^ 0xff*offset) //nolint:gosec // The result is below 256.
	}
	return data
}

// RandBytes returns bytes in base64.
func (s *steering) RandBytes(length int) string {
	return s.drawText(base64.StdEncoding.EncodeToString(s.randomBytes(length)), "randBytes", length)
}

// Uuidv4 returns a UUID.
func (s *steering) Uuidv4() string {
	id := s.randomBytes(16)
	id[6] = id[6]&0x0f | 0x40 // These bits say that it is of version 4.
	id[8] = id[8]&0x3f | 0x80 // These say that it is of the usual variant.
	return s.drawText(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), "uuidv4")
}

// RandInt returns the lowest number in draw 0, the highest in draw 1, the second
// lowest in draw 2, and any number after that. So a test for either end is seen to vary.
func (s *steering) RandInt(low, high int) (int, error) {
	span := high - low
	if span <= 0 {
		return 0, errors.New("randInt: the range is empty")
	}
	source, offset := s.nextRandomCall()
	s.recordUse(FewOutcomes)
	switch draw := s.variant.Draw; {
	case s.variant.Real:
		return low + rand.IntN(span), nil //nolint:gosec // Helm's own function does the same.
	case draw == 0:
		return low, nil
	case draw == 1:
		return high - 1, nil
	case draw == 2:
		return low + 1%span, nil
	}
	return low + (source.IntN(span)+offset)%span, nil
}

// Shuffle returns the characters in another order, which the second draw of a pair rotates by one place.
func (s *steering) Shuffle(text string) string {
	source, offset := s.nextRandomCall()
	runes := []rune(text)
	source.Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
	if offset == 1 && len(runes) > 1 {
		runes = slices.Concat(runes[1:], runes[:1])
	}
	return s.drawText(string(runes), "shuffle", text)
}
