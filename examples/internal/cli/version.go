package cli

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker in a released program.
var release string

// Version returns the release, or else the version that Go has stamped into the program.
func Version() string {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(release, cmp.Or(info, &debug.BuildInfo{}).Main.Version, "(devel)")
}
