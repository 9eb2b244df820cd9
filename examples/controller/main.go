// Command controller is `argobridge controller` as a program of its own.
package main

import (
	"github.com/argobridge/argobridge/internal/cli/workers"
	"github.com/argobridge/argobridge/internal/command/controller"
)

func main() { workers.Main(controller.Command()) }
