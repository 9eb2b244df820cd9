package analysis

import (
	"slices"
	"strings"
)

// This file tells which generated fields are made from one value, and so have to be renewed together or not at all.

// ingredients are the generated values that a field shows or hashes.
type ingredients struct {
	generated
	// texts are the field's decoded text, and what was hashed to make it.
	texts []string
}

func (e *evidence) ingredientsOf(d *difference) ingredients {
	in := ingredients{generated: e.generatedIn(d)}
	contrasts := e.contrasts(d)
	isRandom := !e.isSteered() || e.variesWith(d, anotherDraw)
	if !isRandom || e.isChecksum(d, contrasts[0]) {
		// Nothing compares a time, or a checksum that is there to roll Pods, with another field.
		return ingredients{}
	}
	for _, c := range contrasts {
		in.texts = append(in.texts, c.base)
		if input, isHash := c.hashInputs(); isHash {
			_, varying := splitWords([]contrast{input})
			in.texts = append(in.texts, input.base)
			in.words = append(in.words, varying...)
		}
	}
	// A string may hold a value in base64, as a kubeconfig or an Authorization header does.
	for _, word := range slices.Clone(in.words) {
		if decoded, isText := decodeText(word + strings.Repeat("=", -len(word)&3)); isText {
			in.texts = append(in.texts, decoded)
		}
	}
	return in
}

// mustMatch reports whether two fields stop working together if only one of them is generated anew.
func (in ingredients) mustMatch(other ingredients) bool {
	if in.difference == nil || other.difference == nil {
		return false
	}
	return in.sharesValueWith(other.generated) ||
		in.quotes(other) ||
		other.quotes(in) ||
		in.credentials.belongsWith(other.credentials)
}

// quotes reports whether a generated word of the other field is part of this one, even of a longer word.
func (in ingredients) quotes(other ingredients) bool {
	const shortestWord = 6 // A long text has shorter stretches by chance.
	return slices.ContainsFunc(other.words, func(word string) bool {
		hasWord := func(text string) bool { return strings.Contains(text, word) }
		return len(word) >= shortestWord && slices.ContainsFunc(in.texts, hasWord)
	})
}
