package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

const asWorker = "--as-worker"

type task struct {
	Do    string
	Value any
}

var testRoutine = Routine[task, any, FileQuestion[string], FileAnswer]{
	Name: "test",
	Do: func(ctx context.Context, in task, host Ask[FileQuestion[string], FileAnswer]) (any, error) {
		switch in.Do {
		case "pid":
			return os.Getpid(), nil
		case "fail":
			return nil, errors.New("no")
		case "panic":
			panic("oops")
		case "wait":
			time.Sleep(time.Hour)
		case "eat":
			for eaten := []string{}; len(eaten) < 4096; {
				eaten = append(eaten, strings.Repeat("x", 1<<20))
				time.Sleep(time.Millisecond)
			}
		case "list":
			files, err := Files(ctx, host, in.Value.(string))
			if err != nil {
				return nil, err
			}
			var listing string
			return &listing, fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
				data, _ := fs.ReadFile(files, name)
				listing += fmt.Sprintf("%s=%s ", name, data)
				return err
			})
		}
		return in.Value, nil
	},
}

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, asWorker) {
		_ = Serve(os.Stdin, os.Stdout, testRoutine)
		return
	}
	m.Run()
}

func newRunner(t *testing.T) Runner {
	pool := NewPool([]string{os.Args[0], asWorker}, 1)
	t.Cleanup(pool.Close)
	return Runner{Pool: pool}
}

func TestRoutineInAWorker(t *testing.T) {
	runner := newRunner(t)
	host := AnswerFiles(func(ctx context.Context, tree string) (fs.FS, error) {
		// The pool has one worker, and that one waits for this answer.
		data, err := testRoutine.Run(ctx, runner, task{Value: "nested"}, nil)
		if tree != "known" {
			err = errors.New("no such tree")
		}
		return fstest.MapFS{"a/b": {Data: fmt.Append(nil, data)}}, err
	})
	for _, test := range []struct {
		task   task
		limits Limits
		want   string
	}{
		{task: task{Value: "same"}, want: "same <nil>"},
		{task: task{Do: "fail"}, want: "<nil> no"},
		{task: task{Do: "panic"}, want: "<nil> the input broke the renderer: oops"},
		{task{Do: "wait"}, Limits{Time: 50 * time.Millisecond}, "<nil> it is past a limit: it takes more than 50ms to render"},
		{task{Do: "eat"}, Limits{Memory: 64 << 20}, "<nil> it is past a limit: it takes more than 64 MiB to render"},
		{task: task{"list", "known"}, want: ".= a= a/b=nested  <nil>"},
		{task: task{"list", "other"}, want: "<nil> no such tree"},
	} {
		got, err := testRoutine.Run(t.Context(), Runner{runner.Pool, test.limits}, test.task, host)
		testkit.Equal(t, test.task.Do, test.want, fmt.Sprintf("%v %v", got, err))
		testkit.Equal(t, "is a limit", test.limits != Limits{}, errors.Is(err, ErrLimit))
	}
}

func TestWhereARoutineRuns(t *testing.T) {
	unknown := testRoutine
	unknown.Name = "unknown"
	runner, own := newRunner(t), fmt.Sprint(os.Getpid())
	var isHere []bool
	for _, pid := range []any{
		testkit.Must(testRoutine.Run(t.Context(), runner, task{Do: "pid"}, nil)),
		testkit.Must(unknown.Run(t.Context(), runner, task{Do: "pid"}, nil)),
		testkit.Must(testRoutine.Run(t.Context(), Runner{}, task{Do: "pid"}, nil)),
	} {
		isHere = append(isHere, fmt.Sprint(pid) == own)
	}
	testkit.Equal(t, "in this process", []bool{false, true, true}, isHere)
}

func TestValuesKeepTheirTypes(t *testing.T) {
	values := map[string]any{"int": int64(1), "float": 1.0, "number": json.Number("1e3"), "empty": []any{}, "null": nil, "text": "\xff"}
	testkit.Equal[any](t, "values", values, testkit.Must(testRoutine.Run(t.Context(), newRunner(t), task{Value: values}, nil)))
}

// FuzzMessages checks that no bytes from the pipe make either end panic, and that a message which is read can be passed on unchanged.
func FuzzMessages(f *testing.F) {
	for _, m := range []message{{Routine: "test", Body: testkit.Must(Marshal(task{Value: 1}))}, {Failure: "f", PastLimit: true}} {
		var pipe bytes.Buffer
		testkit.Check(send(&pipe, m))
		f.Add(pipe.Bytes())
	}
	f.Add([]byte("text that a library has printed"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := receive(bytes.NewReader(data))
		if err != nil {
			return
		}
		_ = Unmarshal(m.Body, &task{})
		var pipe bytes.Buffer
		testkit.Check(send(&pipe, m))
		testkit.Equal(t, "the message", m, testkit.Must(receive(&pipe)))
	})
}

func TestWrongLengthTakesNoMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := receive(bytes.NewReader([]byte("\x00\x00\x00\x00\x70\x00\x00\x00short")))
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; err == nil || taken > 64<<20 {
		t.Errorf("it took %d bytes, with the error %v", taken, err)
	}
}
