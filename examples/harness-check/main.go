// Command harness-check is `argobridge harness-check` as a program of its own.
package main

import (
	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/internal/command/harnesscheck"
)

func main() { cli.Main(harnesscheck.Command()) }
