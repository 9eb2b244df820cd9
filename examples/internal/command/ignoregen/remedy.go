package ignoregen

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// printRemedy prints a values file under which the chart generates less, with what it needs as comments.
func (c *config) printRemedy(ctx context.Context, args []string, streams cli.Streams) error {
	if c.manifests {
		return errors.New("--remedy takes a chart, so leave out --manifests")
	}
	fetched, err := c.load(ctx, args, streams)
	if err != nil {
		return err
	}
	found, err := ignoregen.FindRemedy(ctx, fetched.Chart, c.opts)
	if err != nil {
		return fmt.Errorf("searching %s: %w", fetched.Chart.Name(), err)
	}
	if c.output.Format == "json" {
		return cli.WriteJSON(streams.Out, found)
	}
	values, err := yamlstream.Marshal(found.Values)
	if err != nil {
		return err
	}
	for _, sentence := range found.Advice {
		// A name or a key is the chart's text, and must not end its comment.
		fmt.Fprintln(streams.Out, "#", strings.Join(strings.Fields(cli.Printable(sentence)), " "))
	}
	_, err = streams.Out.Write(values)
	return err
}
