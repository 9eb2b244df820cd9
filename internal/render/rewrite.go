package render

import (
	"regexp"
	"strings"
)

// steeredMethod returns the method of steering that replaces a template function, or "".
func steeredMethod(function string) string {
	switch function {
	case "randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "shuffle",
		"now", "ago", "date", "dateInZone", "htmlDate", "htmlDateInZone", "durationRound",
		"keys", "values",
		"genPrivateKey", "genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey",
		"genSignedCert", "genSignedCertWithKey", "bcrypt", "htpasswd", "encryptAES",
		"sha1sum", "sha256sum", "sha512sum", "adler32sum", "derivePassword",
		"fail", "required":
		return strings.ToUpper(function[:1]) + function[1:]
	case "date_in_zone":
		return "DateInZone"
	}
	return ""
}

var (
	// sortedAtOnce matches the rest of `keys $m | sortAlpha`, whose order cannot show.
	sortedAtOnce = regexp.MustCompile(`^(?:\s+[$.\w]+)+\s*(?:\|\s*uniq\s*)?\|\s*sortAlpha\b`)
	// wholeRelease matches an action that prints or lists all of .Release.
	wholeRelease = regexp.MustCompile(`\b(?:range|toYaml|toJson|toPrettyJson|toRawJson|toString)\b`)
)

func isStateField(name string) bool {
	return name == "IsInstall" || name == "IsUpgrade" || name == "Revision"
}

// rewrite routes the functions that vary through the steering. It changes
// only words inside actions, and leaves text that is no valid template invalid.
// stateHidden reports a use of the release's state that could not be routed.
func rewrite(template string) (rewritten string, stateHidden bool) {
	w := rewriter{text: template}
	for {
		start := strings.Index(w.text[w.pos:], "{{")
		if start < 0 {
			break
		}
		w.pos += start + len("{{")
		w.action()
	}
	if w.copied == 0 {
		return template, w.stateHidden
	}
	return w.out.String() + template[w.copied:], w.stateHidden
}

type rewriter struct {
	text        string
	pos         int // the next byte to read
	actionStart int
	copied      int // text before this is in out
	out         strings.Builder
	stateHidden bool
}

// replace puts with in the place of text[from:pos].
func (w *rewriter) replace(from int, with string) {
	w.out.WriteString(w.text[w.copied:from])
	w.out.WriteString(with)
	w.copied = w.pos
}

func (w *rewriter) actionEnded() bool {
	return w.pos >= len(w.text) || strings.HasPrefix(w.text[w.pos:], "}}")
}

func (w *rewriter) action() {
	w.actionStart = w.pos
	body := w.text[w.pos:]
	if len(body) > 1 && body[0] == '-' && isSpace(body[1]) {
		body = body[2:]
	}
	if strings.HasPrefix(body, "/*") {
		_, after, _ := strings.Cut(body[2:], "*/")
		w.pos = len(w.text) - len(after)
		return
	}
	for !w.actionEnded() {
		w.token()
	}
}

// token consumes a string, a word or a single byte.
func (w *rewriter) token() {
	switch c := w.text[w.pos]; {
	case c == '"' || c == '\'' || c == '`':
		w.quoted(c)
	case c == '.' || c == '$':
		w.fieldChain()
	case isWordByte(c):
		w.word()
	default:
		w.pos++
	}
}

func (w *rewriter) quoted(quote byte) {
	start := w.pos + 1
	for w.pos = start; w.pos < len(w.text) && w.text[w.pos] != quote; w.pos++ {
		if w.text[w.pos] == '\\' && quote != '`' {
			w.pos++
		}
	}
	w.pos = min(w.pos, len(w.text))
	w.stateHidden = w.stateHidden || isStateField(w.text[start:w.pos])
	w.pos = min(w.pos+1, len(w.text))
}

func (w *rewriter) fieldChain() {
	start := w.pos
	for w.pos++; w.pos < len(w.text) && (isWordByte(w.text[w.pos]) || w.text[w.pos] == '.'); {
		w.pos++
	}
	chain := w.text[start:w.pos]
	switch last := chain[strings.LastIndexByte(chain, '.')+1:]; {
	case last == "Release":
		action, _, _ := strings.Cut(w.text[w.actionStart:], "}}")
		w.stateHidden = w.stateHidden || wholeRelease.MatchString(action)
	case !isStateField(last):
	case w.text[start-1] == ')' || isWordByte(w.text[start-1]):
		w.stateHidden = true
	default:
		w.replace(start, "("+steer+".State "+chain+")")
	}
}

func (w *rewriter) word() {
	start := w.pos
	for w.pos < len(w.text) && isWordByte(w.text[w.pos]) {
		w.pos++
	}
	word := w.text[start:w.pos]
	if word == "tpl" {
		w.tplArgument()
	} else if method := steeredMethod(word); method != "" && (word != "keys" || !sortedAtOnce.MatchString(w.text[w.pos:])) {
		w.replace(start, steer+"."+method)
	}
}

// tplArgument wraps the first argument of `tpl`, so that the template in it is rewritten too.
func (w *rewriter) tplArgument() {
	for w.pos < len(w.text) && isSpace(w.text[w.pos]) {
		w.pos++
	}
	if w.actionEnded() || strings.IndexByte("|)-", w.text[w.pos]) >= 0 {
		return
	}
	w.replace(w.pos, "("+steer+".Tpl ")
	for depth := 0; !w.actionEnded(); w.token() {
		c := w.text[w.pos]
		if depth == 0 && (isSpace(c) || c == '|' || c == ')') {
			break
		}
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	w.replace(w.pos, ")")
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
