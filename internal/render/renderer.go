package render

import (
	"context"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/argobridge/argobridge/internal/jsontree"
)

// Variant says how a render differs from the base render, which is the zero Variant.
type Variant struct {
	// Draw selects the random values. Draw 1 differs from draw 0 in every call.
	Draw int
	// Later moves the clock so that every part of the date and time changes.
	Later bool
	// Rotated changes the order in which `keys` and `values` list a map.
	Rotated bool
	// Upgrade renders revision 2 of an upgrade, past the chart's `fail` and `required` checks.
	Upgrade bool
	// Suffixed gives the chart's version build metadata, as Flux does for some sources.
	Suffixed bool
}

// File is the output of one template, or a file from crds/.
type File struct {
	Name string
	Text string
}

// Output is one render.
type Output struct {
	Files []File
	Trace Trace
}

// Renderer renders one chart with one set of values. It is not safe for concurrent use.
type Renderer struct {
	*prepared
	opts Options
	now  time.Time
	// stateHidden is set if a template reaches the release's state in a way that a trace misses.
	stateHidden bool
	generated   map[generation]any
}

// Plain returns a renderer that leaves Helm's functions alone. Of a Variant it honours only Upgrade and Suffixed.
func Plain(source *chart.Chart, opts Options) (*Renderer, error) {
	p, err := prepare(source, opts)
	if err != nil {
		return nil, err
	}
	return &Renderer{prepared: p, opts: opts, stateHidden: true}, nil
}

// Steered returns a renderer whose output depends on the Variant alone.
func Steered(source *chart.Chart, opts Options) (*Renderer, error) {
	p, err := prepare(source, opts)
	if err != nil {
		return nil, err
	}
	r := &Renderer{prepared: p, opts: opts, now: time.Now(), generated: map[generation]any{}}
	eachChart(p.chart, map[*chart.Chart]bool{}, r.rewriteTemplates)
	return r, nil
}

func (r *Renderer) rewriteTemplates(c *chart.Chart) {
	templates := make([]*chart.File, 0, len(c.Templates))
	for _, file := range c.Templates {
		if file == nil {
			continue
		}
		text, stateHidden := rewrite(string(file.Data))
		r.stateHidden = r.stateHidden || stateHidden
		if !isPartial(file.Name) {
			text = enterTemplate + text
		}
		templates = append(templates, &chart.File{Name: file.Name, Data: []byte(text)})
	}
	c.Templates = templates
}

// Values returns the chart's defaults merged with the given values. They are read-only.
func (r *Renderer) Values() map[string]any { return r.values }

// Render renders the chart once.
func (r *Renderer) Render(ctx context.Context, variant Variant) (*Output, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	type result struct {
		output *Output
		err    error
	}
	// A template cannot be interrupted, so it runs aside; it stops at its next steered call.
	done := make(chan result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- result{err: fmt.Errorf("the chart broke Helm's engine: %v", cause)}
			}
		}()
		output, err := r.execute(ctx, variant)
		done <- result{output, err}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case res := <-done:
		return res.output, res.err
	}
}

func (r *Renderer) execute(ctx context.Context, variant Variant) (*Output, error) {
	revision := 1
	if variant.Upgrade {
		revision = 2
	}
	if metadata := r.chart.Metadata; variant.Suffixed {
		defer func(version string) { metadata.Version = version }(metadata.Version)
		release, _, _ := strings.Cut(metadata.Version, "+")
		metadata.Version = release + "+0123456789ab"
	}
	top := chartutil.Values{
		"Chart":        r.chart.Metadata,
		"Capabilities": r.capabilities,
		"Values":       chartutil.Values(jsontree.Clone(r.values)), // templates may change them
		"Release": map[string]any{
			"Name": r.opts.ReleaseName, "Namespace": r.opts.Namespace, "Service": "Helm",
			"IsInstall": !variant.Upgrade, "IsUpgrade": variant.Upgrade, "Revision": revision,
		},
	}
	s := &steering{variant: variant, start: r.now, generated: r.generated, trace: Trace{ReleaseState: r.stateHidden}}
	texts, err := engine.RenderWithClientProvider(r.chart, top, emptyCluster{cancelled: ctx.Err, steering: s})
	if err != nil {
		return nil, err
	}
	output := &Output{Trace: s.trace}
	if !r.opts.SkipCRDs {
		for _, crd := range r.chart.CRDObjects() {
			output.Files = append(output.Files, File{Name: crd.Filename, Text: string(crd.File.Data)})
		}
	}
	for _, name := range jsontree.Keys(texts) {
		if !isNotes(name) {
			output.Files = append(output.Files, File{Name: name, Text: texts[name]})
		}
	}
	return output, nil
}
