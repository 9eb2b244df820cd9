package render

import "strings"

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
	w.part.literals = append(w.part.literals, w.text[start:w.pos])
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
	case strings.HasSuffix(chain, ".APIVersions.Has") && w.mode != guarded && w.text[start-1] != ')' && !isWordByte(w.text[start-1]):
		w.replace(start, steer+".HasAPI "+strings.TrimSuffix(chain, ".Has"))
	case !isStateField(last) || w.mode == guarded:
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
	if word == "include" || word == "template" || word == "tpl" {
		w.includes++
	}
	if word == "tpl" {
		w.tplArgument()
	} else if method := w.mode.method(word); method != "" && (word != "keys" || !sortedAtOnce.MatchString(w.text[w.pos:])) {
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
