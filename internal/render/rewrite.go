package render

import (
	"regexp"
	"strings"
)

// mode is how much of a template is rewritten.
type mode int

const (
	// guarded only makes the template stop at its limits.
	guarded mode = iota
	steered
)

// method returns the method of steering that replaces a template function, or "".
func (m mode) method(function string) string {
	switch function {
	case "until", "untilStep", "seq", "repeat":
	case "date_in_zone":
		return m.method("dateInZone")
	case "randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "shuffle",
		"now", "ago", "date", "dateInZone", "htmlDate", "htmlDateInZone", "durationRound",
		"keys", "values",
		"genPrivateKey", "genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey",
		"genSignedCert", "genSignedCertWithKey", "bcrypt", "htpasswd", "encryptAES",
		"sha1sum", "sha256sum", "sha512sum", "adler32sum", "derivePassword",
		"fail", "required", "toYaml", "deepCopy":
		if m == guarded {
			return ""
		}
	default:
		return ""
	}
	return strings.ToUpper(function[:1]) + function[1:]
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

// outline is a rewritten template, cut at its top-level definitions.
type outline struct {
	parts []part
	// stateHidden is set if it uses the release's state in a way that could not be routed.
	stateHidden bool
	// hasBlock is set if it defines a template in passing, with `block`.
	hasBlock bool
}

// part is one definition, or the text between two.
type part struct {
	// defines is the name of the definition, or "".
	defines string
	text    string
	// literals are the strings in its actions, any of which may name a template.
	literals []string
}

func (o outline) String() string {
	var text strings.Builder
	for _, p := range o.parts {
		text.WriteString(p.text)
	}
	return text.String()
}

// rewrite routes the functions that vary through the steering, and gives loops a
// point to stop at. It changes only actions, and leaves text that is no valid template invalid.
func rewrite(template string, m mode) outline {
	w := rewriter{text: template, mode: m}
	for {
		start := strings.Index(w.text[w.pos:], "{{")
		if start < 0 {
			break
		}
		w.pos += start + len("{{")
		w.action()
	}
	w.part.defines = "" // one that never ends must reach the parser
	w.endPart(len(template))
	return w.outline
}

type rewriter struct {
	outline
	mode        mode
	text        string
	pos         int // the next byte to read
	actionStart int
	copied      int // text before this is in out, or in an earlier part
	out         strings.Builder
	part        part
	depth       int // of open control structures
	includes    int // in this part
}

func (w *rewriter) endPart(end int) {
	if w.part.text = w.text[w.copied:end]; w.out.Len() > 0 {
		w.part.text = w.out.String() + w.part.text
		w.out.Reset()
	}
	w.parts, w.part, w.copied, w.includes = append(w.parts, w.part), part{}, end, 0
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
	body = strings.TrimLeft(body, " \t\r\n")
	keyword := body[:len(body)-len(strings.TrimLeftFunc(body, func(r rune) bool { return r >= 0x80 || isWordByte(byte(r)) }))] //nolint:gosec // ASCII
	if keyword == "define" && w.depth == 0 {
		w.endPart(w.actionStart - len("{{"))
	}
	includes := w.includes
	for !w.actionEnded() {
		w.token()
	}
	if w.pos < len(w.text) {
		w.pos += len("}}")
		// A definition that includes two others can start a tree of calls that never ends.
		w.endAction(keyword, w.part.defines != "" && includes < 2 && w.includes >= 2)
	}
}

func (w *rewriter) endAction(keyword string, branches bool) {
	switch keyword {
	case "define", "block", "if", "with", "range":
		if keyword == "define" && w.depth == 0 && len(w.part.literals) == 1 && !strings.Contains(w.part.literals[0], `\`) {
			w.part.defines, w.part.literals = w.part.literals[0], nil
		}
		w.hasBlock = w.hasBlock || keyword == "block"
		w.depth++
	case "end":
		if w.depth--; w.depth == 0 && w.part.defines != "" {
			w.endPart(w.pos)
		}
	}
	if keyword == "range" || branches {
		w.replace(w.pos, checkpoint+closing(w.text[:w.pos]))
	}
}

// closing returns the delimiter, with its trim marker, that ends the action at the end of text.
func closing(text string) string {
	if rest, trims := strings.CutSuffix(text, "-}}"); trims && rest != "" && isSpace(rest[len(rest)-1]) {
		return " -}}"
	}
	return "}}"
}

// blank returns an action that does nothing but trim as the definition did.
func (p part) blank() string {
	opening := "{{"
	if p.text[2] == '-' {
		opening = "{{- "
	}
	return opening + "/**/" + closing(p.text)
}
