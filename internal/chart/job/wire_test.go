package job

import (
	"bytes"
	"encoding/json"
	"runtime"
	"testing"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// FuzzMessages checks that no bytes from the pipe make either end panic, and that a message which is read can be passed on unchanged.
func FuzzMessages(f *testing.F) {
	values := map[string]any{"int": int64(1), "float": 1.0, "number": json.Number("1e3"), "empty": []any{}, "null": nil, "text": "\xff"}
	parent := &chart.Chart{Metadata: &chart.Metadata{Name: "a"}, Values: values, Raw: []*chart.File{{Name: "values.yaml"}}}
	parent.AddDependency(&chart.Chart{Metadata: &chart.Metadata{Name: "b"}, Templates: []*chart.File{{Name: "t", Data: []byte("a: b")}}})
	objects := []map[string]any{values}
	for _, message := range []any{
		toWorker{Job: wireJobOf(&Job{Tasks: Analyse, Chart: parent})},
		toWorker{Objects: objects, Failure: "f"},
		toHost{Lookup: &render.Query{}, PostRender: &objects},
		toHost{Result: &Result{Objects: []*manifest.Object{manifest.New(values, "t", "n")}}},
	} {
		var pipe bytes.Buffer
		testkit.Check(send(&pipe, message))
		f.Add(pipe.Bytes())
	}
	f.Add([]byte("text that a library has printed"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if message, isRead := passOn[toWorker](t, data); isRead {
			message.Job.job()
		}
		passOn[toHost](t, data)
	})
}

func TestWrongLengthTakesNoMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := receive[toHost](bytes.NewReader([]byte("\x00\x00\x00\x00\x70\x00\x00\x00short")))
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; err == nil || taken > 64<<20 {
		t.Errorf("it took %d bytes, with the error %v", taken, err)
	}
}

func passOn[Message any](t *testing.T, data []byte) (Message, bool) {
	t.Helper()
	message, err := receive[Message](bytes.NewReader(data))
	if err != nil {
		return message, false
	}
	var pipe bytes.Buffer
	testkit.Check(send(&pipe, message))
	again := testkit.Must(receive[Message](&pipe))
	testkit.Equal(t, "the message", testkit.Must(Key(message)), testkit.Must(Key(again)))
	return message, true
}
