// Command convert is `argobridge convert` as a program of its own.
package main

import (
	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/internal/command/convert"
)

func main() { cli.Main(convert.Command()) }
