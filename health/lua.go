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
)

// script is a Lua health check, compiled when it is first needed.
type script struct {
	check Check
	// openLibs adds the string, math and coroutine libraries.
	openLibs bool
	compiled func() (*lua.FunctionProto, error)
}

func newScript(check Check, openLibs bool, source func() string) *script {
	compile := func() (*lua.FunctionProto, error) {
		const name = "<string>" // Argo CD's messages call a script this.
		chunk, err := parse.Parse(strings.NewReader(source()), name)
		if err != nil {
			return nil, err
		}
		return lua.Compile(chunk, name)
	}
	return &script{check: check, openLibs: openLibs, compiled: sync.OnceValues(compile)}
}

// run judges an object within the timeout.
func (s *script) run(ctx context.Context, object map[string]any, timeout time.Duration) Result {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// The interpreter looks at the context between instructions, but not inside a slow
	// pattern match. So it gets a goroutine that this one can stop waiting for.
	done := make(chan Result, 1)
	go func() { done <- s.judge(ctx, object) }()
	select {
	case result := <-done:
		return result
	case <-ctx.Done():
		return unknown(s.check, ctx.Err().Error())
	}
}

// judge runs the script, and turns every way in which it can fail into Unknown.
func (s *script) judge(ctx context.Context, object map[string]any) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = unknown(s.check, fmt.Sprint("The health check broke the interpreter: ", cause))
		}
	}()
	returned, err := s.evaluate(ctx, object)
	if err != nil {
		return unknown(s.check, strings.TrimSpace(withoutStackTrace(err)))
	}
	return s.resultOf(returned)
}

func withoutStackTrace(err error) string {
	if luaErr, ok := errors.AsType[*lua.ApiError](err); ok {
		return luaErr.Object.String()
	}
	return err.Error()
}

// evaluate runs the script in a new sandbox, and returns the last value that it returns.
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

// resultOf reads what a script has returned.
func (s *script) resultOf(returned lua.LValue) Result {
	noAnswer := unknown(CheckNone, "The health check gave no answer")
	if returned == lua.LNil {
		return noAnswer
	}
	table, isTable := returned.(*lua.LTable)
	if !isTable {
		return unknown(s.check, "expect table output from Lua script, not "+returned.Type().String())
	}
	// Argo CD reads the table as JSON, and takes one that is empty, is a list or has other types for no answer.
	firstKey, _ := table.Next(lua.LNil)
	status := table.RawGetString("status")
	message := table.RawGetString("message")
	if firstKey.Type() != lua.LTString || !isTextOrNil(status) || !isTextOrNil(message) {
		return noAnswer
	}
	result := Result{Status: Status(lua.LVAsString(status)), Message: lua.LVAsString(message), Check: s.check}
	if !slices.Contains(Statuses(), result.Status) {
		return unknown(s.check, "Lua returned an invalid health status")
	}
	return result
}

func isTextOrNil(value lua.LValue) bool { return value == lua.LNil || value.Type() == lua.LTString }
