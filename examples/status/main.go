// Command status is `argobridge status` as a program of its own.
package main

import (
	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/internal/command/status"
)

func main() { cli.Main(status.Command()) }
