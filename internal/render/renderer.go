package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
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
	// Order selects how `keys` and `values` list a map: 0 is sorted, 1 is reversed, and each further one is rotated by a place more.
	Order int
	// Upgrade renders revision 2 of an upgrade, past the chart's `fail` and `required` checks.
	Upgrade bool
	// Suffixed gives the chart's version build metadata, as Flux does for some sources.
	Suffixed bool
}

func (v Variant) sources() (changed Sources) {
	for source, differs := range map[Sources]bool{Random: v.Draw != 0, Clock: v.Later, Order: v.Order != 0, ReleaseState: v.Upgrade} {
		if differs {
			changed |= source
		}
	}
	return changed
}

// File is the output of one template, or a file from crds/.
type File struct {
	Name string
	Text string
	// IsCRD is set for a file from crds/.
	IsCRD bool
}

// Output is one render.
type Output struct {
	Files []File
	Trace Trace
}

// Renderer renders one chart with one set of values. It is not safe for
// concurrent use, and of no more use once a render was cancelled or past a limit.
type Renderer struct {
	*prepared
	opts Options
	mode mode
	now  time.Time
	// stateHidden is set if a template reaches the release's state in a way that a trace misses.
	stateHidden bool
	generated   map[generation]any
	yamlTexts   map[string]string

	files       []*templateFile
	outlines    map[string]outline
	defined     map[string][]*part
	tplLiterals []string
	// lean is set until a lean render fails.
	lean bool
	// base is the base render, if its templates do not depend on each other.
	base *execution
}

// execution is the output of each template that was executed, and what it did.
type execution struct {
	*steering
	texts map[string]string
	top   chartutil.Values
}

// Plain returns a renderer that leaves Helm's functions alone. Of a Variant it honours only Upgrade and Suffixed.
func Plain(source *chart.Chart, opts Options) (*Renderer, error) {
	return newRenderer(source, opts, guarded)
}

// Steered returns a renderer whose output depends on the Variant alone.
func Steered(source *chart.Chart, opts Options) (*Renderer, error) {
	return newRenderer(source, opts, steered)
}

func newRenderer(source *chart.Chart, opts Options, m mode) (*Renderer, error) {
	p, err := prepare(source, opts)
	if err != nil {
		return nil, err
	}
	r := &Renderer{
		prepared: p, opts: opts, mode: m, now: time.Now(), stateHidden: m == guarded, lean: m == steered,
		generated: map[generation]any{}, outlines: map[string]outline{}, yamlTexts: map[string]string{},
	}
	eachChart(p.chart, map[*chart.Chart]bool{}, r.readTemplates)
	jsontree.Map(p.values, func(value any) any {
		if text, ok := value.(string); ok {
			r.noteTemplateText(text)
		}
		return nil
	})
	r.defined = r.definitions()
	return r, nil
}

// Values returns the chart's defaults merged with the given values. They are read-only.
func (r *Renderer) Values() map[string]any { return r.values }

// Render renders the chart once.
func (r *Renderer) Render(ctx context.Context, variant Variant) (*Output, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var result *execution
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the chart broke Helm's engine: %v", cause)
			}
			done <- err
		}()
		result, err = r.executeWithLeastWork(ctx, abort, variant)
	}()
	if err := await(ctx, abort, done); err != nil {
		return nil, err
	}
	return r.output(result)
}

func (r *Renderer) executeWithLeastWork(ctx context.Context, abort context.CancelCauseFunc, variant Variant) (*execution, error) {
	if only := r.affectedBy(variant); only != nil {
		r.assemble(r.lean, only)
		if some, err := r.execute(ctx, abort, variant); err == nil && some.leftNoMark(some.top) {
			all := maps.Clone(r.base.texts)
			for name := range some.runs {
				all[name] = some.texts[name]
			}
			some.texts = all
			return some, nil
		}
	}
	r.assemble(r.lean, nil)
	result, err := r.execute(ctx, abort, variant)
	if err != nil && r.lean && ctx.Err() == nil {
		r.lean = false
		r.assemble(false, nil)
		result, err = r.execute(ctx, abort, variant)
	}
	if err == nil && variant == (Variant{}) && r.mode == steered && result.trace.Sources != 0 && result.leftNoMark(result.top) {
		r.base = result
	}
	return result, err
}

func (r *Renderer) release(variant Variant) map[string]any {
	revision := 1
	if variant.Upgrade {
		revision = 2
	}
	return map[string]any{
		"Name": r.opts.ReleaseName, "Namespace": r.opts.Namespace, "Service": "Helm",
		"IsInstall": !variant.Upgrade, "IsUpgrade": variant.Upgrade, "Revision": revision,
	}
}

func (r *Renderer) execute(ctx context.Context, abort context.CancelCauseFunc, variant Variant) (*execution, error) {
	if metadata := r.chart.Metadata; variant.Suffixed {
		defer func(version string) { metadata.Version = version }(metadata.Version)
		release, _, _ := strings.Cut(metadata.Version, "+")
		metadata.Version = release + "+0123456789ab"
	}
	e := &execution{
		steering: &steering{Renderer: r, variant: variant, abort: abort, runs: map[string]*run{}},
		top: chartutil.Values{
			"Chart": r.chart.Metadata, "Capabilities": r.capabilities, "Release": r.release(variant),
			"Values": chartutil.Values(jsontree.Clone(r.values)), // templates may change them
		},
	}
	if r.stateHidden {
		e.trace.Sources = ReleaseState
	}
	var err error
	if e.texts, err = engine.RenderWithClientProvider(r.chart, e.top, emptyCluster{cancelled: ctx.Err, steering: e.steering}); err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), steer+".", ""))
	}
	return e, nil
}

func (r *Renderer) output(e *execution) (*Output, error) {
	output, size := &Output{Trace: e.trace}, 0
	if !r.opts.SkipCRDs {
		for _, crd := range r.chart.CRDObjects() {
			output.Files = append(output.Files, File{Name: crd.Filename, Text: string(crd.File.Data), IsCRD: true})
		}
	}
	for _, name := range jsontree.Keys(e.texts) {
		if size += len(e.texts[name]); !isNotes(name) {
			output.Files = append(output.Files, File{Name: name, Text: e.texts[name]})
		}
	}
	if size > maxOutputBytes {
		return nil, fmt.Errorf("%w: it renders more than %d MiB", ErrLimit, maxOutputBytes>>20)
	}
	return output, nil
}
