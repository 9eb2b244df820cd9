package worker

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// greeting starts what a worker writes. Its number rises with any change to what a message means.
const greeting = "argobridge worker 3\n"

// message is all that passes through the pipes: the start of a routine, a question, its answer, or the routine's end.
type message struct {
	// Routine and Limits are set at the start.
	Routine string
	Limits  Limits
	// IsQuestion is set on all that a worker sends before the end.
	IsQuestion bool
	Body       []byte
	// Failure stands in place of the Body. PastLimit is set if it is an [ErrLimit], and NotServed if the routine is not known.
	Failure              string
	PastLimit, NotServed bool
}

func outcome(body []byte, err error) message {
	if err != nil {
		return message{Failure: err.Error(), PastLimit: errors.Is(err, ErrLimit)}
	}
	return message{Body: body}
}

var errNotServed = errors.New("the worker does not know the routine")

// result is the inverse of outcome.
func (m message) result() ([]byte, error) {
	switch {
	case m.NotServed:
		return nil, errNotServed
	case m.PastLimit:
		return nil, limitError(m.Failure)
	case m.Failure != "":
		return nil, errors.New(m.Failure)
	}
	return m.Body, nil
}

// limitError is an [ErrLimit] from another process.
type limitError string

func (e limitError) Error() string { return string(e) }
func (e limitError) Unwrap() error { return ErrLimit }

// codec is CBOR, since templates tell apart what JSON and gob do not: 1 from 1.0, and an empty list from a null.
type codec struct {
	// sorter is the slower encoder under which equal values give equal bytes.
	encoder, sorter cbor.EncMode
	decoder         cbor.DecMode
}

var newCodec = sync.OnceValues(func() (codec, error) {
	const numberTag = 60000 // Any tag without a meaning of its own will do.
	tags := cbor.NewTagSet()
	required := cbor.TagOptions{EncTag: cbor.EncTagRequired, DecTag: cbor.DecTagRequired}
	tagErr := tags.Add(required, reflect.TypeFor[json.Number](), numberTag)
	encoder, encoderErr := cbor.EncOptions{}.EncModeWithTags(tags)
	sorter, sorterErr := cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.EncModeWithTags(tags)
	decoder, decoderErr := cbor.DecOptions{
		DefaultMapType:   reflect.TypeFor[map[string]any](),
		IntDec:           cbor.IntDecConvertSignedOrBigInt,
		UTF8:             cbor.UTF8DecodeInvalid,
		MaxNestedLevels:  math.MaxUint16,
		MaxArrayElements: math.MaxInt32,
		MaxMapPairs:      math.MaxInt32,
	}.DecModeWithTags(tags)
	return codec{encoder, sorter, decoder}, errors.Join(tagErr, encoderErr, sorterErr, decoderErr)
})

// Marshal encodes a value without loss.
func Marshal(value any) ([]byte, error) {
	c, err := newCodec()
	if err != nil {
		return nil, err
	}
	return c.encoder.Marshal(value)
}

// Key is [Marshal] such that equal values give equal bytes.
func Key(value any) ([]byte, error) {
	c, err := newCodec()
	if err != nil {
		return nil, err
	}
	return c.sorter.Marshal(value)
}

// Unmarshal is the inverse of [Marshal].
func Unmarshal(data []byte, into any) error {
	c, err := newCodec()
	if err != nil {
		return err
	}
	return c.decoder.Unmarshal(data, into)
}

// send writes a message after its length. Without that, a decoder would scan it anew after each read from the pipe.
func send(w io.Writer, m message) error {
	data, err := Marshal(m)
	if err != nil {
		return err
	}
	if err := binary.Write(w, binary.BigEndian, int64(len(data))); err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}

func receive(r io.Reader) (m message, err error) {
	var length int64
	if err := binary.Read(r, binary.BigEndian, &length); err != nil {
		return m, err
	}
	// Text that something else prints to the pipe reads as a huge length.
	if length < 0 || length > math.MaxInt32 {
		return m, fmt.Errorf("a message claims a length of %d bytes", length)
	}
	// The buffer grows with what arrives, so a wrong length takes no memory.
	var data bytes.Buffer
	if _, err := io.CopyN(&data, r, length); err != nil {
		return m, fmt.Errorf("a message has ended after %d of %d bytes: %w", data.Len(), length, err)
	}
	err = Unmarshal(data.Bytes(), &m)
	return m, err
}
