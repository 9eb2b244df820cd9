// Command argobridge moves Helm releases from Flux to Argo CD, and finds the ignore rules that their charts need.
package main

import (
	"github.com/argobridge/argobridge/examples/internal/cli/workers"
	"github.com/argobridge/argobridge/examples/internal/command"
)

func main() { workers.Main(command.Root()) }
