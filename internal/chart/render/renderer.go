package render

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/worker"
)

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

// Renderer renders one chart with one set of values. It is not safe for concurrent
// use, and must not be used again once a render was cancelled or has passed a limit.
type Renderer struct {
	*prepared
	opts Options
	mode mode
	// memory watches the render that is running.
	memory *memoryWatch
	// now is the clock of the base render.
	now time.Time
	// untracedState is set if a template may read the release's state in a way that a trace would miss.
	untracedState bool
	// helmSpecific is set once Helm was given a part that may use what Helm 3 and 4 answer differently.
	helmSpecific bool

	// files are the rewritten templates of the chart and its subcharts.
	files []*templateFile
	// base is the base render, if partial renders can build on it.
	base *execution

	// generated remembers the results of the real random functions.
	generated map[generation]any
	// answers has what Options.Lookup said.
	answers  map[Query][]map[string]any
	replayed map[Call]Draw
}

// execution is one run of Helm's engine.
type execution struct {
	*steering
	// texts is the output of each template.
	texts map[string]string
	// top holds the chart, the release and the values that the engine was given.
	top chartutil.Values
}

// Plain returns a renderer that leaves Helm's functions alone. Of a Variant it honours only Upgrade and Suffixed.
func Plain(source *chart.Chart, opts Options) (*Renderer, error) {
	return newRenderer(source, opts, limitsOnly)
}

// Steered returns a renderer whose output depends on the Variant alone.
func Steered(source *chart.Chart, opts Options) (*Renderer, error) {
	return newRenderer(source, opts, steered)
}

func newRenderer(source *chart.Chart, opts Options, m mode) (*Renderer, error) {
	opts.Limits = opts.Limits.WithDefaults()
	p, err := prepare(source, opts)
	if err != nil {
		return nil, err
	}
	r := &Renderer{
		prepared:      p,
		opts:          opts,
		mode:          m,
		now:           cmp.Or(opts.State.Time, time.Now()),
		untracedState: m == limitsOnly,
		generated:     map[generation]any{},
		answers:       map[Query][]map[string]any{},
	}
	r.readTemplates()
	return r, nil
}

// ShareStandIns makes r use the clock, the certificates and the password hashes of another steered renderer.
// Then their renders differ only by their options. Call it before r renders, and do not use the two concurrently.
func (r *Renderer) ShareStandIns(other *Renderer) {
	r.now = other.now
	r.generated = other.generated
}

// Values returns the chart's defaults merged with the given values. They are read-only.
func (r *Renderer) Values() map[string]any { return r.values }

// Render renders the chart once.
func (r *Renderer) Render(ctx context.Context, variant Variant) (*Output, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// Helm's engine takes no context, so it gets a goroutine that this one can stop waiting for.
	// A template cannot be interrupted: it runs on until its next checkpoint or steered call.
	var result *execution
	done := make(chan error, 1)
	attempt := func(ctx context.Context, memory *memoryWatch) error {
		var err error
		r.memory = memory
		result, err = r.attempt(ctx, variant)
		return err
	}
	go func() {
		if r.opts.MemoryIsWatched {
			done <- attempt(ctx, nil)
			return
		}
		done <- r.opts.Limits.withinMemory(ctx, attempt)
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return r.output(result)
	}
}

// attempt renders in the calling goroutine.
func (r *Renderer) attempt(ctx context.Context, variant Variant) (result *execution, err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the chart broke Helm's engine: %v", cause)
		}
	}()
	result, err = r.executeWithLeastWork(ctx, abort, variant)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx) // The cause says more than the error of the template that it stopped.
	}
	return result, err
}

// executeWithLeastWork tries a partial render, and then the whole chart.
func (r *Renderer) executeWithLeastWork(
	ctx context.Context, abort context.CancelCauseFunc, variant Variant,
) (*execution, error) {
	if result, ok := r.executePartially(ctx, abort, variant); ok {
		return result, nil
	}
	r.assemble(nil)
	result, err := r.execute(ctx, abort, variant)
	if err != nil {
		return nil, err
	}
	isBase := variant == Variant{}
	variantsWillFollow := r.mode == steered && result.trace.Sources != 0
	if isBase && variantsWillFollow && result.sharedStateUnchanged() {
		r.base = result
	}
	return result, nil
}

// execute runs Helm's engine on the templates that were last assembled.
func (r *Renderer) execute(ctx context.Context, abort context.CancelCauseFunc, variant Variant) (*execution, error) {
	if variant.Suffixed {
		original := r.chart.Metadata.Version
		defer func() { r.chart.Metadata.Version = original }()
		withoutBuild, _, _ := strings.Cut(original, "+")
		r.chart.Metadata.Version = withoutBuild + "+0123456789ab"
	}
	s := &steering{Renderer: r, variant: variant, abort: abort, runs: map[string]*templateRun{}}
	// Without the steering, there is no telling which APIs a template asks for.
	s.trace.HelmSpecific = r.helmSpecific || r.mode != steered
	if r.untracedState {
		s.trace.Sources = ReleaseState
	}
	top := chartutil.Values{
		"Chart":        r.chart.Metadata,
		"Capabilities": r.capabilities,
		"Release":      r.release(variant),
		"Values":       chartutil.Values(jsontree.Clone(r.values)), // Templates may change the values.
	}
	texts, err := engine.RenderWithClientProvider(r.chart, top, cluster{ctx: ctx, steering: s})
	if err != nil {
		// The error quotes the rewritten template, which its reader has never seen.
		return nil, &TemplateError{Text: strings.ReplaceAll(err.Error(), steeringExpr+".", ""), Lookups: s.trace.Lookups}
	}
	return &execution{steering: s, texts: texts, top: top}, nil
}

// release returns what templates see as .Release.
func (r *Renderer) release(variant Variant) map[string]any {
	revision := max(r.opts.State.Revision, 1)
	if variant.Upgrade {
		revision++
	}
	return map[string]any{
		"Name":      r.opts.ReleaseName,
		"Namespace": r.opts.Namespace,
		"Service":   "Helm",
		"IsInstall": revision == 1,
		"IsUpgrade": revision > 1,
		"Revision":  revision,
	}
}

// output lists the files that would be deployed: the CRDs, and then the templates by name.
func (r *Renderer) output(e *execution) (*Output, error) {
	output := &Output{Trace: e.trace}
	if !r.opts.SkipCRDs {
		for _, crd := range r.chart.CRDObjects() {
			output.Files = append(output.Files, File{Name: crd.Filename, Text: string(crd.File.Data), IsCRD: true})
		}
	}
	size := 0
	for _, name := range jsontree.Keys(e.texts) {
		size += len(e.texts[name])
		if !isNotes(name) {
			output.Files = append(output.Files, File{Name: name, Text: e.texts[name]})
		}
	}
	if limit := r.opts.Limits.Output; int64(size) > limit {
		return nil, fmt.Errorf("%w: it renders more than %s", ErrLimit, worker.SizeText(limit))
	}
	return output, nil
}
