package job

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
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/internal/chart/render"
)

// greeting starts what a worker writes. Its number rises with any change to what a message means.
const greeting = "argobridge worker 2\n"

// toWorker is a new job, or the host's answer to the worker's last question.
type toWorker struct {
	Job *wireJob
	// Objects and Failure are an answer. So is a Job, if the question was for the deployed one.
	Objects []map[string]any
	Failure string
}

// toHost is one of a worker's questions, or the end of its job.
type toHost struct {
	Lookup       *render.Query
	PostRender   *[]map[string]any
	NeedDeployed bool

	Result  *Result
	Failure string
	// PastLimit is set if the Failure is a [render.ErrLimit].
	PastLimit bool
	// Lookups are those of a [render.TemplateError].
	Lookups []render.Lookup
}

// wireJob is a job whose chart is data, and which only says which functions its host has.
type wireJob struct {
	Job                      Job
	Chart                    wireChart
	HasLookup, HasPostRender bool
}

func wireJobOf(j *Job) *wireJob {
	if j == nil {
		return nil
	}
	return &wireJob{
		Job:           *j,
		Chart:         wireChartOf(j.Chart),
		HasLookup:     j.Host.Lookup != nil,
		HasPostRender: j.Host.PostRender != nil,
	}
}

func (w *wireJob) job() *Job {
	if w == nil {
		return nil
	}
	j := w.Job
	j.Chart = w.Chart.chart()
	return &j
}

// wireChart has what a render reads of a chart.
type wireChart struct {
	Metadata         *chart.Metadata
	Templates, Files []*chart.File
	Values           map[string]any
	// ValuesFile is the one raw file that a render reads, since Helm 4 reads it in another way.
	ValuesFile []*chart.File
	Schema     []byte
	Subcharts  []wireChart
}

func wireChartOf(c *chart.Chart) wireChart {
	w := wireChart{Metadata: c.Metadata, Templates: c.Templates, Files: c.Files, Values: c.Values, Schema: c.Schema}
	for _, file := range c.Raw {
		if file.Name == chartutil.ValuesfileName {
			w.ValuesFile = append(w.ValuesFile, file)
		}
	}
	for _, sub := range c.Dependencies() {
		w.Subcharts = append(w.Subcharts, wireChartOf(sub))
	}
	return w
}

func (w wireChart) chart() *chart.Chart {
	c := &chart.Chart{
		Metadata: w.Metadata, Templates: w.Templates, Files: w.Files, Values: w.Values, Schema: w.Schema, Raw: w.ValuesFile,
	}
	for _, sub := range w.Subcharts {
		c.AddDependency(sub.chart())
	}
	return c
}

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

// Marshal encodes jobs, results and values without loss.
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
func send(w io.Writer, message any) error {
	data, err := Marshal(message)
	if err != nil {
		return err
	}
	if err := binary.Write(w, binary.BigEndian, int64(len(data))); err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}

func receive[Message any](r io.Reader) (Message, error) {
	var message Message
	var length int64
	if err := binary.Read(r, binary.BigEndian, &length); err != nil {
		return message, err
	}
	// Text that something else prints to the pipe reads as a huge length.
	if length < 0 || length > math.MaxInt32 {
		return message, fmt.Errorf("a message claims a length of %d bytes", length)
	}
	// The buffer grows with what arrives, so a wrong length takes no memory.
	var data bytes.Buffer
	if _, err := io.CopyN(&data, r, length); err != nil {
		return message, fmt.Errorf("a message has ended after %d of %d bytes: %w", data.Len(), length, err)
	}
	err := Unmarshal(data.Bytes(), &message)
	return message, err
}
