// Package yamlstream reads streams of YAML or JSON documents, one document at
// a time, so that a broken document does not take its neighbours with it.
package yamlstream

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes bounds an input file.
const MaxFileBytes = 256 << 20

// HasExtension reports whether a file is named as YAML or JSON.
func HasExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// ReadAll reads an input file, and refuses one that is too large to be meant.
func ReadAll(stream io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stream, MaxFileBytes+1))
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	return data, err
}

// Text returns data as UTF-8, following and dropping a byte-order mark.
func Text(data []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	return string(text), err
}

// ReadText reads an input file as UTF-8.
func ReadText(stream io.Reader) (string, error) {
	data, err := ReadAll(stream)
	if err != nil {
		return "", err
	}
	return Text(data)
}

// Chunk is the text of one document.
type Chunk struct {
	Text string
	// Line is the line of the stream on which Text starts, from 1.
	Line int
	// LastKeyWins makes Decode accept a key that stands twice in a map, as kubectl does.
	LastKeyWins bool
	// OldBooleans makes Decode read an unquoted yes, no, on or off as a boolean, as kubectl and Argo CD do.
	OldBooleans bool
}

// Split cuts a stream at its document markers and drops blank documents.
// As in Helm, any line that starts with three dashes is a marker: charts often
// trim the line break after one.
func Split(stream string) []Chunk {
	var chunks []Chunk
	const marker = "\n---"
	rest, line := strings.TrimPrefix(stream, "---"), 1
	for hasMore := true; hasMore; {
		text, end := rest, strings.Index(rest, marker)
		if hasMore = end >= 0; hasMore {
			text, rest = rest[:end+len("\n")], rest[end+len(marker):]
		}
		if strings.TrimSpace(text) != "" {
			chunks = append(chunks, Chunk{Text: text, Line: line})
		}
		line += strings.Count(text, "\n")
	}
	return chunks
}

// parserMessage matches the errors of the YAML scanner and parser, which are
// fixed phrases. Other errors can quote the document, which may be a Secret.
var parserMessage = regexp.MustCompile(`yaml: (?:line (\d+): )?((?:did not find|found|could not ` +
	`find|mapping|block|control|invalid (?:leading|trailing)|incomplete|exceeded)[ -~]*)$`)

// Explain returns the place and cause of a YAML error in the chunk, without any of its content.
func (c Chunk) Explain(err error) error {
	match := parserMessage.FindStringSubmatch(err.Error())
	switch {
	case match != nil:
		line, _ := strconv.Atoi(match[1]) // zero if the parser gave none
		return fmt.Errorf("line %d: %s", c.Line+max(line, 1)-1, match[2])
	case strings.Contains(err.Error(), "excessive aliasing"):
		return fmt.Errorf("line %d: the document's aliases expand to too many values", c.Line)
	case strings.Contains(err.Error(), "unknown anchor"):
		return fmt.Errorf(
			"line %d: the document uses an alias that it does not define; quote a value that starts with *", c.Line)
	}
	return fmt.Errorf("line %d: the document is not YAML that converts to JSON", c.Line)
}
