package render

import (
	"strings"
	"unicode/utf8"
)

// mode is how much of a template is rewritten.
type mode int

const (
	// limitsOnly only makes the template stop at its limits.
	limitsOnly mode = iota
	// steered also routes all that can vary through the steering.
	steered
)

// method returns the method of steering that replaces a template function, or "" if the function stays.
func (w *rewriter) method(function string) string {
	if function == "date_in_zone" {
		function = "dateInZone"
	}
	isSteered := w.mode == steered && isSteeredFunction(function)
	isImitated := firstHelmWith(function) > Helm3 && w.helm >= firstHelmWith(function) || w.helm == Helm3 && function == "toToml"
	if isLimitedFunction(function) || isSteered || isImitated {
		return strings.ToUpper(function[:1]) + function[1:]
	}
	return ""
}

// isLimitedFunction reports whether the function makes a list or a string of a size that the template chooses.
func isLimitedFunction(function string) bool {
	switch function {
	case "until", "untilStep", "seq", "repeat", "indent", "nindent":
		return true
	}
	return false
}

func isSteeredFunction(function string) bool {
	switch function {
	case
		// These are random.
		"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "shuffle",
		"genPrivateKey", "genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey",
		"genSignedCert", "genSignedCertWithKey", "bcrypt", "htpasswd", "encryptAES",
		// These can read the clock.
		"now", "ago", "date", "dateInZone", "htmlDate", "htmlDateInZone", "durationRound",
		// These show the order of a map.
		"keys", "values",
		// These hide their input, which the trace records.
		"sha1sum", "sha256sum", "sha512sum", "adler32sum", "derivePassword",
		// These would stop the render of an upgrade.
		"fail", "required",
		// These can show which Helm renders, or overflow the stack.
		"toYaml", "deepCopy":
		return true
	}
	return false
}

// outline is a rewritten template, cut at its top-level definitions.
type outline struct {
	parts []part
	// untracedState is set if it may read the release's state in a way that could not be routed through the steering.
	untracedState bool
	// hasBlock is set if it defines a template in passing, with `block`.
	hasBlock bool
}

// String returns the whole rewritten template.
func (o outline) String() string {
	var text strings.Builder
	for _, p := range o.parts {
		text.WriteString(p.text)
	}
	return text.String()
}

// part is one definition, or the text between two.
type part struct {
	// defines is the name of the definition, or "".
	defines string
	text    string
	// helmSpecific is set if it may use something that Helm 3 and 4 answer differently.
	helmSpecific bool
}

func (p part) isDefinition() bool { return p.defines != "" }

// closingDelimiter returns the delimiter, with its trim marker, of the action at the end of text.
func closingDelimiter(text string) string {
	rest, hasDash := strings.CutSuffix(text, "-}}")
	if hasDash && rest != "" && isSpace(rest[len(rest)-1]) {
		return " -}}"
	}
	return "}}"
}

// rewrite routes the functions that vary through the steering, and gives loops a point to stop at.
// It changes only actions, and a string that is not a valid template stays invalid.
func rewrite(template string, m mode, helm Helm) outline {
	w := rewriter{text: template, mode: m, helm: helm}
	for {
		start := strings.Index(w.text[w.pos:], "{{")
		if start < 0 {
			break
		}
		w.pos += start + len("{{")
		w.readAction()
	}
	// A definition that is still open here must never be left out, so that the parser can report it.
	w.part.defines = ""
	w.endPart(len(template))
	return w.outline
}

// rewriter reads a template once from start to end, and builds its outline.
type rewriter struct {
	outline
	mode mode
	helm Helm
	text string
	// pos is the next byte to read.
	pos int
	// actionStart is just after the opening delimiter of the action that is being read.
	actionStart int
	// depth counts the control structures that are open.
	depth int

	// part is the part that is being read, and includes counts its calls of other templates.
	part     part
	includes int
	// literal is the last string of the action that is being read.
	literal string
	// out is the part's rewritten text up to its last replacement.
	out strings.Builder
	// copied is where the text begins that is neither in out nor in an earlier part.
	copied int
}

// endPart adds the current part, which reaches up to end, to the outline and starts the next.
func (w *rewriter) endPart(end int) {
	w.part.text = w.text[w.copied:end]
	if w.out.Len() > 0 {
		w.part.text = w.out.String() + w.part.text
		w.out.Reset()
	}
	w.parts = append(w.parts, w.part)
	w.part = part{}
	w.includes = 0
	w.copied = end
}

// replaceFrom replaces the text between start and the current position.
func (w *rewriter) replaceFrom(start int, replacement string) {
	w.out.WriteString(w.text[w.copied:start])
	w.out.WriteString(replacement)
	w.copied = w.pos
}

// insert adds text at the current position.
func (w *rewriter) insert(text string) { w.replaceFrom(w.pos, text) }

func (w *rewriter) atEnd() bool { return w.pos >= len(w.text) }

func (w *rewriter) atEndOfAction() bool {
	return w.atEnd() || strings.HasPrefix(w.text[w.pos:], "}}")
}

// readAction reads from just after an opening delimiter to the end of that action.
func (w *rewriter) readAction() {
	w.actionStart, w.literal = w.pos, ""
	body := w.text[w.pos:]
	hasTrimMarker := len(body) > 1 && body[0] == '-' && isSpace(body[1])
	if hasTrimMarker {
		body = body[len("- "):]
	}
	if comment, isComment := strings.CutPrefix(body, "/*"); isComment {
		_, after, _ := strings.Cut(comment, "*/")
		w.pos = len(w.text) - len(after)
		return
	}

	keyword := firstWord(body)
	if keyword == "define" && w.depth == 0 {
		w.endPart(w.actionStart - len("{{"))
	}
	includesBefore := w.includes
	for !w.atEndOfAction() {
		w.readToken()
	}
	if w.atEnd() {
		return
	}
	w.pos += len("}}")

	// A render can run without end in a loop, or in a tree of calls. A tree
	// needs a definition that calls two others, so the second call gets a checkpoint.
	isSecondCall := w.part.isDefinition() && includesBefore < 2 && w.includes >= 2
	w.trackNesting(keyword)
	if keyword == "range" || isSecondCall {
		w.insert(checkpointOpening + closingDelimiter(w.text[:w.pos]))
	}
}

// trackNesting follows the control structure that the action just read has opened or closed.
func (w *rewriter) trackNesting(keyword string) {
	switch keyword {
	case "define":
		if w.depth == 0 {
			w.nameDefinition()
		}
		w.depth++
	case "block":
		w.hasBlock = true
		w.depth++
	case "if", "with", "range":
		w.depth++
	case "end":
		w.depth--
		if w.depth == 0 && w.part.isDefinition() {
			w.endPart(w.pos)
		}
	}
}

// nameDefinition takes the one string of a `define` action as the part's name. A name
// with an escape is not decoded: its part then counts as ordinary text.
func (w *rewriter) nameDefinition() {
	if !strings.Contains(w.literal, `\`) {
		w.part.defines = w.literal
	}
}

// firstWord returns the word that the body of an action starts with, or "".
func firstWord(body string) string {
	body = strings.TrimLeft(body, " \t\r\n")
	length := 0
	for length < len(body) && isWordByte(body[length]) {
		length++
	}
	return body[:length]
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// isWordByte reports whether the byte can be part of a name. Every byte of a character outside ASCII can.
func isWordByte(c byte) bool {
	isLetter := ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
	isDigit := '0' <= c && c <= '9'
	return isLetter || isDigit || c == '_' || c >= utf8.RuneSelf
}
