package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

	"github.com/argobridge/argobridge/internal/jsontree"
)

// maxRepeatBytes bounds string.rep, which could fill the memory before the time limit strikes.
const maxRepeatBytes = 16 << 20

// script is a Lua health check, compiled when it is first needed.
type script struct {
	check Check
	// openLibs adds the string, math and coroutine libraries.
	openLibs bool
	compiled func() (*lua.FunctionProto, error)
}

func newScript(check Check, openLibs bool, source func() string) *script {
	const name = "<string>" // as in Argo CD's messages
	return &script{check: check, openLibs: openLibs, compiled: sync.OnceValues(func() (*lua.FunctionProto, error) {
		chunk, err := parse.Parse(strings.NewReader(source()), name)
		if err != nil {
			return nil, err
		}
		return lua.Compile(chunk, name)
	})}
}

func (s *script) run(ctx context.Context, object map[string]any, timeout time.Duration) Result {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// The interpreter looks at the context between instructions, but not inside a slow pattern match.
	done := make(chan Result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- Result{Status: Unknown, Message: fmt.Sprint("The health check broke the interpreter: ", cause), Check: s.check}
			}
		}()
		returned, err := s.evaluate(ctx, object)
		if failure := (*lua.ApiError)(nil); errors.As(err, &failure) {
			err = errors.New(failure.Object.String()) // without the stack trace
		}
		if err != nil {
			done <- Result{Status: Unknown, Message: strings.TrimSpace(err.Error()), Check: s.check}
			return
		}
		done <- s.interpret(returned)
	}()
	select {
	case result := <-done:
		return result
	case <-ctx.Done():
		return Result{Status: Unknown, Message: ctx.Err().Error(), Check: s.check}
	}
}

func (s *script) evaluate(ctx context.Context, object map[string]any) (lua.LValue, error) {
	compiled, err := s.compiled()
	if err != nil {
		return nil, err
	}
	state := newSandbox(s.openLibs)
	defer state.Close()
	state.SetContext(ctx)
	state.SetGlobal("obj", toLua(state, object))
	state.Push(state.NewFunctionFromProto(compiled))
	if err := state.PCall(0, lua.MultRet, nil); err != nil {
		return nil, err
	}
	return state.Get(-1), nil
}

func (s *script) interpret(returned lua.LValue) Result {
	abstains := Result{Status: Unknown, Message: "The health check gave no answer", Check: CheckNone}
	table, isTable := returned.(*lua.LTable)
	if returned == lua.LNil {
		return abstains
	} else if !isTable {
		return Result{Status: Unknown, Message: "expect table output from Lua script, not " + returned.Type().String(), Check: s.check}
	}
	status, message := table.RawGetString("status"), table.RawGetString("message")
	isText := func(value lua.LValue) bool { return value == lua.LNil || value.Type() == lua.LTString }
	// Argo CD goes through JSON, and takes a table that does not fit for no answer.
	if first, _ := table.Next(lua.LNil); first.Type() != lua.LTString || !isText(status) || !isText(message) {
		return abstains
	}
	if !slices.Contains(Statuses(), Status(lua.LVAsString(status))) {
		return Result{Status: Unknown, Message: "Lua returned an invalid health status", Check: s.check}
	}
	return Result{Status: Status(lua.LVAsString(status)), Message: lua.LVAsString(message), Check: s.check}
}

// newSandbox returns an interpreter that can reach no file, process or environment variable.
func newSandbox(openLibs bool) *lua.LState {
	state := lua.NewState(lua.Options{SkipOpenLibs: true, MinimizeStackMemory: true})
	libraries := []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenOs}
	if openLibs {
		libraries = append(libraries, lua.OpenString, lua.OpenMath, lua.OpenCoroutine)
	}
	for _, open := range libraries {
		open(state)
	}
	state.SetTop(0)
	fullOS, clock := state.GetGlobal("os"), state.NewTable()
	for _, name := range []string{"time", "date"} {
		clock.RawSetString(name, state.GetField(fullOS, name))
	}
	state.SetGlobal("os", clock)
	for _, name := range []string{"dofile", "loadfile", "module", "_printregs", "collectgarbage"} {
		state.SetGlobal(name, lua.LNil)
	}
	state.Register("print", func(*lua.LState) int { return 0 })
	state.Register("require", func(l *lua.LState) int {
		name := l.CheckString(1)
		if library := l.GetGlobal(name); library.Type() == lua.LTTable {
			l.Push(library)
			return 1
		}
		l.RaiseError("module %s not found", name)
		return 0
	})
	if openLibs {
		state.SetField(state.GetGlobal("string"), "rep", state.NewFunction(boundedRepeat))
	}
	return state
}

func boundedRepeat(l *lua.LState) int {
	text, count := l.CheckString(1), max(l.CheckInt(2), 0)
	if count > maxRepeatBytes/max(len(text), 1) {
		l.RaiseError("string.rep would make more than %d MiB", maxRepeatBytes>>20)
	}
	l.Push(lua.LString(strings.Repeat(text, count)))
	return 1
}

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case map[string]any:
		table := state.CreateTable(0, len(value))
		// In order, so that a script that uses pairs gives the same message on every run.
		for _, key := range jsontree.Keys(value) {
			table.RawSetString(key, toLua(state, value[key]))
		}
		return table
	case []any:
		table := state.CreateTable(len(value), 0)
		for _, item := range value {
			table.Append(toLua(state, item))
		}
		return table
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int:
		return lua.LNumber(value)
	case int32:
		return lua.LNumber(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	}
	return lua.LNil
}
