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
	digits      = "123456789" // a leading zero would make YAML read octal
	punctuation = "._-"       // what is safe in unquoted YAML
)

// nextDraw counts a random call and returns its source of randomness. Draws 0
// and 1 share one, and make their results differ by an offset.
func (s *steering) nextDraw() (source *rand.Rand, offset int) {
	s.note(Random)
	s.draws++
	seed := sha256.Sum256(fmt.Append(nil, s.template, s.draws, s.variant.Draw/2))
	return rand.New(rand.NewChaCha8(seed)), s.variant.Draw % 2 //nolint:gosec // has to be repeatable
}

// randomText takes from each alphabet in turn, so that filtering out one class
// of characters, cutting the text or changing its case leaves the draws different.
func (s *steering) randomText(length int, alphabets ...string) string {
	source, offset := s.nextDraw()
	if length < 4 {
		s.note(FewOutcomes)
	}
	text := make([]byte, s.bounded(max(length, 0)))
	for i := range text {
		alphabet := alphabets[i%len(alphabets)]
		text[i] = alphabet[(source.IntN(len(alphabet))+offset)%len(alphabet)]
	}
	return string(text)
}

func (s *steering) RandAlphaNum(length int) string { return s.randomText(length, lower, upper, digits) }
func (s *steering) RandAlpha(length int) string    { return s.randomText(length, lower, upper) }

// RandNumeric has few outcomes at any length: charts take it modulo a small number.
func (s *steering) RandNumeric(length int) string {
	s.note(FewOutcomes)
	return s.randomText(length, digits)
}

func (s *steering) RandAscii(length int) string { //nolint:revive // named after the template function
	return s.randomText(length, lower, upper, digits, lower, upper, punctuation)
}

func (s *steering) randomBytes(length int) []byte {
	source, offset := s.nextDraw()
	data := make([]byte, s.bounded(length))
	for i := range data {
		data[i] = byte(source.IntN(256) ^ 0xff*offset) //nolint:gosec // below 256
	}
	return data
}

func (s *steering) RandBytes(length int) string {
	return base64.StdEncoding.EncodeToString(s.randomBytes(length))
}

func (s *steering) Uuidv4() string {
	id := s.randomBytes(16)
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// RandInt tries both ends of the range, then a step inward, then anything.
func (s *steering) RandInt(low, high int) (int, error) {
	span := high - low
	if span <= 0 {
		return 0, errors.New("randInt: the range is empty")
	}
	source, offset := s.nextDraw()
	s.note(FewOutcomes)
	switch s.variant.Draw {
	case 0:
		return low, nil
	case 1:
		return high - 1, nil
	case 2:
		return low + 1%span, nil
	}
	return low + (source.IntN(span)+offset)%span, nil
}

func (s *steering) Shuffle(text string) string {
	source, offset := s.nextDraw()
	runes := []rune(text)
	source.Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
	if offset == 1 && len(runes) > 1 {
		runes = slices.Concat(runes[1:], runes[:1])
	}
	return string(runes)
}
