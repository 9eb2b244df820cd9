package yamledit

import "strings"

// endInFlow returns where an entry of a flow collection ends, and where the comma or the bracket after it stands.
func (d *document) endInFlow(entry step) (end, separator int) {
	depth := 0
	end = d.startOf(entry)
	for i := end; i < len(d.text); i++ {
		char := d.text[i]
		// Within a plain text, as in it's or a#b, a quote or a hash means nothing.
		startsValue := end == d.startOf(entry) || strings.ContainsRune("[{,:", rune(d.text[end-1]))
		switch {
		case strings.ContainsRune(" \t\r\n", rune(char)):
			continue
		case char == '#' && i > end:
			i = d.lineEnd(i) - 1
			continue
		case (char == '"' || char == '\'') && startsValue:
			i = d.closingQuote(i)
		case char == '[' || char == '{':
			depth++
		case depth == 0 && strings.ContainsRune(",]}", rune(char)):
			return end, i
		case char == ']' || char == '}':
			depth--
		}
		end = i + 1
	}
	return len(d.text), len(d.text)
}

func (d *document) closingQuote(opening int) int {
	quote := d.text[opening]
	for i := opening + 1; i < len(d.text); i++ {
		isEscape := quote == '"' && d.text[i] == '\\' || quote == '\'' && strings.HasPrefix(d.text[i:], "''")
		switch {
		case isEscape:
			i++
		case d.text[i] == quote:
			return i
		}
	}
	return len(d.text) - 1
}

// addToFlow puts the addition on a line of its own if the last entry has one.
func (d *document) addToFlow(lastEntry step, addition any) splice {
	start := d.startOf(lastEntry)
	end, _ := d.endInFlow(lastEntry)
	text := d.flow(addition)
	gap := " "
	if d.startsLine(start) {
		gap = d.newline + d.text[d.lineStart(start):start]
	}
	return splice{end, end, "," + gap + text[1:len(text)-1]}
}

func (d *document) removeFromFlow(entry step) splice {
	entries := entriesOf(entry.parent)
	if entry.index+1 < len(entries) {
		return splice{start: d.startOf(entry), end: d.startOf(entries[entry.index+1])}
	}
	start := d.startOf(entry)
	if entry.index > 0 {
		start, _ = d.endInFlow(entries[entry.index-1])
	}
	end, _ := d.endInFlow(entry)
	return splice{start: start, end: end}
}
