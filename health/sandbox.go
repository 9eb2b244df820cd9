package health

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// maxRepeatBytes bounds string.rep, which could fill the memory before the time limit strikes.
const maxRepeatBytes = 16 << 20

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
	state.SetTop(0) // Opening a library leaves it on the stack.

	// Of the library os, only the clock stays.
	fullOS := state.GetGlobal("os")
	clock := state.NewTable()
	for _, name := range []string{"time", "date"} {
		clock.RawSetString(name, state.GetField(fullOS, name))
	}
	state.SetGlobal("os", clock)

	for _, name := range []string{"dofile", "loadfile", "module", "_printregs", "collectgarbage"} {
		state.SetGlobal(name, lua.LNil)
	}
	state.Register("print", func(*lua.LState) int { return 0 })
	state.Register("require", requireOpenLibrary)
	if openLibs {
		state.SetField(state.GetGlobal("string"), "rep", state.NewFunction(boundedRepeat))
	}
	return state
}

// requireOpenLibrary replaces require. It finds the libraries that are open already, and reads no file.
func requireOpenLibrary(l *lua.LState) int {
	name := l.CheckString(1)
	library := l.GetGlobal(name)
	if library.Type() != lua.LTTable {
		l.RaiseError("module %s not found", name)
		return 0
	}
	l.Push(library)
	return 1
}

// boundedRepeat replaces string.rep.
func boundedRepeat(l *lua.LState) int {
	text := l.CheckString(1)
	count := max(l.CheckInt(2), 0)
	if count > maxRepeatBytes/max(len(text), 1) {
		l.RaiseError("string.rep would make more than %d MiB", maxRepeatBytes>>20)
	}
	l.Push(lua.LString(strings.Repeat(text, count)))
	return 1
}

// toLua copies decoded JSON into the interpreter.
func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case map[string]any:
		table := state.CreateTable(0, len(value))
		// The keys are sorted, so that a script that uses pairs gives the same message on every run.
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
