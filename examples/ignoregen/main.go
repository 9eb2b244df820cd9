// Command ignoregen is `argobridge ignoregen` as a program of its own.
package main

import (
	"github.com/argobridge/argobridge/internal/cli/workers"
	"github.com/argobridge/argobridge/internal/command/ignoregen"
)

func main() { workers.Main(ignoregen.Command()) }
