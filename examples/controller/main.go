// Command controller keeps an Argo CD Application for each Flux HelmRelease,
// and mirrors its state back into the HelmRelease's conditions.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/spf13/pflag"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

func main() {
	// Helm writes warnings to the standard logger, and they can quote values.
	log.SetOutput(io.Discard)
	ctrl.SetLogger(zap.New())
	if err := run(ctrl.SetupSignalHandler(), os.Args[1:]); err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "controller:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, args []string) error {
	c, err := parseFlags(args, os.Stdout)
	if err != nil {
		return err
	}
	manager, err := newManager(ctx, c)
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}
