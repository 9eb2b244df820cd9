// Command controller is `argobridge controller` as a program of its own.
package main

import (
	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/internal/command/controller"
)

func main() { cli.Main(controller.Command()) }
