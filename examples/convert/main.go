// Command convert is `argobridge convert` as a program of its own.
package main

import (
	"github.com/argobridge/argobridge/internal/cli/workers"
	"github.com/argobridge/argobridge/internal/command/convert"
)

func main() { workers.Main(convert.Command()) }
