package fetch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// A YAML parser takes 16 times the size of its input, and little of an index is needed.
// So an index is read as it arrives, and parsed a few versions at a time.

// index has the versions of each chart of a repository, by the chart's name.
type index map[string][]indexEntry

type indexEntry struct {
	Version string   `json:"version" yaml:"version"`
	Digest  string   `json:"digest"  yaml:"digest"`
	URLs    []string `json:"urls"    yaml:"urls"`
}

// size estimates the index's bytes in memory.
func (x index) size() (size int64) {
	const bytesPerEntry = 300
	for _, entries := range x {
		size += int64(len(entries)) * bytesPerEntry
	}
	return size
}

const (
	// smallIndexBytes is the size up to which an index is simply parsed whole. It bounds one piece of a larger one too.
	smallIndexBytes = 1 << 20
	pieceBytes      = 32 << 10
)

var (
	errNoIndex = errors.New("it is not the index of a Helm repository")
	// errLayout is for an index that cannot be parsed in pieces, such as one with aliases.
	errLayout = errors.New("the index is not laid out as Helm writes it")
)

// readIndex reads YAML or JSON. If its error is errLayout, parseIndex may still read the whole.
func readIndex(body io.Reader) (index, error) {
	head, err := io.ReadAll(io.LimitReader(body, smallIndexBytes))
	if err != nil {
		return nil, err
	}
	if len(head) < smallIndexBytes {
		return parseIndex(head)
	}
	whole := io.MultiReader(bytes.NewReader(head), body)
	if looksLikeJSON(head) {
		return readJSONIndex(whole)
	}
	return readYAMLIndex(whole)
}

func looksLikeJSON(data []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) }

// parseIndex parses an index whole.
func parseIndex(data []byte) (index, error) {
	var document struct {
		Entries index `json:"entries" yaml:"entries"`
	}
	unmarshal := yaml.Unmarshal
	if json.Valid(data) {
		// YAML parsers refuse some JSON, such as an escaped slash.
		unmarshal = json.Unmarshal
	}
	if err := unmarshal(data, &document); err != nil || document.Entries == nil {
		return nil, errNoIndex
	}
	return document.Entries, nil
}

func readJSONIndex(body io.Reader) (index, error) {
	decoder := json.NewDecoder(body)
	charts := index{}
	readVersions := func(chart string) error {
		return eachMember(decoder, '[', func(string) error {
			var entry indexEntry
			err := decoder.Decode(&entry)
			charts[chart] = append(charts[chart], entry)
			return err
		})
	}
	err := eachMember(decoder, '{', func(key string) error {
		if key == "entries" {
			return eachMember(decoder, '{', readVersions)
		}
		return decoder.Decode(new(json.RawMessage))
	})
	if errors.As(err, new(*json.SyntaxError)) || errors.As(err, new(*json.UnmarshalTypeError)) {
		return nil, errLayout
	}
	return charts, err
}

// eachMember calls read for each value of the object or the array that comes next, with its key if it has one.
func eachMember(decoder *json.Decoder, opening json.Delim, read func(key string) error) error {
	token, err := decoder.Token()
	switch {
	case err != nil || token == nil:
		return err
	case token != opening:
		return errLayout
	}
	for decoder.More() {
		var key json.Token
		if opening == '{' {
			if key, err = decoder.Token(); err != nil {
				return err
			}
		}
		name, _ := key.(string)
		if err := read(name); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

func readYAMLIndex(body io.Reader) (index, error) {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, smallIndexBytes)
	cutter := indexCutter{charts: index{}}
	var err error
	for err == nil && lines.Scan() {
		err = cutter.add(lines.Bytes())
	}
	// A broken download leaves a broken piece, so its error comes first.
	if readErr := lines.Err(); readErr != nil && !errors.Is(readErr, bufio.ErrTooLong) {
		return nil, readErr
	}
	if err != nil || lines.Err() != nil || cutter.parsePiece() != nil || len(cutter.charts) == 0 {
		return nil, errLayout
	}
	return cutter.charts, nil
}

// indexCutter cuts the block under "entries:" into pieces, each a chart's name and some of its versions.
type indexCutter struct {
	charts    index
	inEntries bool
	// nameIndent and itemIndent are those of the charts' names, and of the dashes of this chart's versions.
	// Each is zero until it is known.
	nameIndent, itemIndent int
	nameLine, piece        []byte
}

func (c *indexCutter) add(line []byte) error {
	text := bytes.TrimLeft(line, " ")
	indent := len(line) - len(text)
	isItem := bytes.HasPrefix(text, []byte("- ")) || string(text) == "-"
	var err error
	switch {
	case len(text) == 0 || text[0] == '#':
	case indent == 0:
		c.inEntries = string(bytes.TrimSpace(text)) == "entries:"
		return nil
	case !c.inEntries:
	case c.nameIndent == 0 || indent == c.nameIndent && !isItem:
		err = c.parsePiece()
		c.nameIndent, c.itemIndent = indent, 0
		c.nameLine = append(append(c.nameLine[:0], line...), '\n')
	case isItem && c.itemIndent == 0:
		c.itemIndent = indent
	case isItem && indent == c.itemIndent && len(c.piece) > pieceBytes:
		err = c.parsePiece()
		c.piece = append(c.piece, c.nameLine...)
	}
	if c.inEntries {
		c.piece = append(append(c.piece, line...), '\n')
	}
	if len(c.piece) > smallIndexBytes {
		return errLayout
	}
	return err
}

func (c *indexCutter) parsePiece() error {
	var charts index
	if err := yaml.Unmarshal(c.piece, &charts); err != nil {
		return errLayout
	}
	for name, entries := range charts {
		c.charts[name] = append(c.charts[name], entries...)
	}
	c.piece = c.piece[:0]
	return nil
}
