package render

import (
	"regexp"
	"strings"
)

var (
	// sortedAtOnce matches the rest of `keys $m | sortAlpha`, in which the order of the map cannot show.
	sortedAtOnce = regexp.MustCompile(`^(?:\s+[$.\w]+)+\s*(?:\|\s*uniq\s*)?\|\s*sortAlpha\b`)
	// readsWholeMap matches an action that prints or lists all fields of a map.
	readsWholeMap = regexp.MustCompile(`\b(?:range|toYaml|toJson|toPrettyJson|toRawJson|toString)\b`)
)

// isStateField reports whether the name is that of a field of .Release which an upgrade changes.
func isStateField(name string) bool {
	return name == "IsInstall" || name == "IsUpgrade" || name == "Revision"
}

// readToken reads a string, a chain of fields, a word or a single byte.
func (w *rewriter) readToken() {
	switch c := w.text[w.pos]; {
	case c == '"' || c == '\'' || c == '`':
		w.readString(c)
	case c == '.' || c == '$':
		w.readFieldChain()
	case isWordByte(c):
		w.readWord()
	default:
		w.pos++
	}
}

// readString reads a quoted string, and keeps what is between the quotes.
func (w *rewriter) readString(quote byte) {
	w.pos++
	start := w.pos
	for !w.atEnd() && w.text[w.pos] != quote {
		if w.text[w.pos] == '\\' && quote != '`' {
			w.pos++
		}
		w.pos++
	}
	end := min(w.pos, len(w.text))
	w.pos = min(end+1, len(w.text))

	w.literal = w.text[start:end]
	if w.literal == "HelmVersion" {
		w.part.helmSpecific = true // The template may reach it with `index` or `dig`.
	}
	if isStateField(w.literal) {
		w.untracedState = true // The template may say `index .Release "Revision"`.
	}
}

// readFieldChain reads a term such as $.Release.IsInstall. It routes those
// that read the release's state, or ask for an API, through the steering.
func (w *rewriter) readFieldChain() {
	start := w.pos
	w.pos++
	for !w.atEnd() && (isWordByte(w.text[w.pos]) || w.text[w.pos] == '.') {
		w.pos++
	}
	chain := w.text[start:w.pos]
	w.part.helmSpecific = w.part.helmSpecific || isHelmSpecificChain(chain)
	lastField := chain[strings.LastIndexByte(chain, '.')+1:]
	if lastField == "Release" {
		action, _, _ := strings.Cut(w.text[w.actionStart:], "}}")
		w.untracedState = w.untracedState || readsWholeMap.MatchString(action)
		return
	}
	if w.mode != steered {
		return
	}
	// In a term such as (.Release).IsInstall the chain is only the tail, and cannot be wrapped by itself.
	isWholeTerm := w.text[start-1] != ')' && !isWordByte(w.text[start-1])
	switch {
	case isWholeTerm && strings.HasSuffix(chain, ".APIVersions.Has"):
		w.replaceFrom(start, steeringExpr+".HasAPI "+strings.TrimSuffix(chain, ".Has"))
	case isWholeTerm && isStateField(lastField):
		w.replaceFrom(start, "("+steeringExpr+".State "+chain+")")
	case isStateField(lastField):
		w.untracedState = true
	}
}

// readWord reads a keyword, a number or the name of a function, and replaces a function that the steering has.
func (w *rewriter) readWord() {
	start := w.pos
	for !w.atEnd() && isWordByte(w.text[w.pos]) {
		w.pos++
	}
	word := w.text[start:w.pos]
	w.part.helmSpecific = w.part.helmSpecific || differsInHelm4(word)
	switch word {
	case "include", "template":
		w.includes++
	case "tpl":
		w.includes++
		w.wrapTplArgument()
	case "keys":
		if sortedAtOnce.MatchString(w.text[w.pos:]) {
			return
		}
	case "indent", "nindent":
		if smallNumber.MatchString(w.text[w.pos:]) {
			return
		}
	}
	if method := w.method(word); method != "" {
		w.replaceFrom(start, steeringExpr+"."+method)
	}
}

// wrapTplArgument wraps the first argument of `tpl`, so that the template in it is rewritten too.
func (w *rewriter) wrapTplArgument() {
	for !w.atEnd() && isSpace(w.text[w.pos]) {
		w.pos++
	}
	hasNoArgument := w.atEndOfAction() || strings.IndexByte("|)-", w.text[w.pos]) >= 0
	if hasNoArgument {
		return
	}
	w.insert("(" + steeringExpr + ".Tpl ")
	openParentheses := 0
	for !w.atEndOfAction() {
		c := w.text[w.pos]
		endsArgument := isSpace(c) || c == '|' || c == ')'
		if endsArgument && openParentheses == 0 {
			break
		}
		switch c {
		case '(':
			openParentheses++
		case ')':
			openParentheses--
		}
		w.readToken()
	}
	w.insert(")")
}

// smallNumber matches the usual width of an indent, which needs no check.
var smallNumber = regexp.MustCompile(`^\s+\d{1,2}\b`)
