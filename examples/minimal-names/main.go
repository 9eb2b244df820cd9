// Command minimal-names prints, for each name, a valid one for an Application and one for a Harness service.
// It imports only public packages, which need nothing but the standard library, and is meant to be copied.
//
//	minimal-names web-shop 2048
package main

import (
	"fmt"
	"io"
	"os"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/naming"
)

func main() { printNames(os.Stdout, os.Args[1:]) }

func printNames(out io.Writer, names []string) {
	for _, name := range names {
		fmt.Fprintf(out, "Application %s, service %s\n", naming.Application(name), identifier.Suggest(name))
	}
}
