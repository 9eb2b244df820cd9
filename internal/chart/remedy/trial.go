package remedy

import (
	"cmp"
	"context"
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/contrast"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// The markers stand in for a value from a Secret. Charts check the length of some, and want 32 most often.
const (
	marker      = "Marker1Marker1Marker1Marker1Aaaa"
	otherMarker = "Zeichen2Zeichen2Zeichen2Zeichen2"
)

// lab runs the trials of one chart.
type lab struct {
	chart  *chart.Chart
	opts   Options
	parser *manifest.Parser
	// marked are the paths that get a marker in every render.
	marked [][]string
	// varied is the path whose value makes a field unwanted. If it is nil, random values and the clock do.
	varied     []string
	trialsLeft int
	// known is the result of values, once that was called.
	known []value
}

func newLab(c *chart.Chart, opts Options) *lab {
	parser := manifest.NewParser(opts.ObjectNamespace())
	parser.HashSchemas = true
	return &lab{chart: c, opts: opts, parser: parser, trialsLeft: cmp.Or(opts.MaxTrials, DefaultMaxTrials)}
}

// trial is the chart's output with some settings.
type trial struct {
	settings []Setting
	objects  []*manifest.Object
	lookups  []render.Lookup
	unwanted []contrast.Difference
	// uses are the places at which the objects read a Secret.
	uses []use
}

// values lists what the chart lets a user set.
func (l *lab) values(ctx context.Context) ([]value, error) {
	if l.known == nil {
		renderer, err := render.Steered(l.chart, l.opts.Options.Options)
		if err != nil {
			return nil, withoutValues(ctx, err)
		}
		l.known = listValues(l.chart, renderer.Values())
	}
	return l.known, nil
}

// options returns how to render with the settings, and with a marker for the varied value.
func (l *lab) options(settings []Setting, variedMarker string) sampler.Options {
	var all []Setting
	for _, path := range l.marked {
		all = append(all, Setting{Path: path, Value: marker})
	}
	if l.varied != nil {
		all = append(all, Setting{Path: l.varied, Value: variedMarker})
	}
	opts := l.opts.Options
	opts.Values = jsontree.Merge(opts.Values, Values(append(all, settings...)))
	return opts
}

// run renders the chart with the settings twice, and changes the secret input in between.
func (l *lab) run(ctx context.Context, settings []Setting) (*trial, error) {
	first, err := sampler.New(render.Steered, l.chart, l.options(settings, marker), l.parser)
	if err != nil {
		return nil, err
	}
	base, err := first.Sample(ctx, render.Variant{})
	if err != nil {
		return nil, err
	}
	objects := manifest.Distinct(base.Objects)
	t := &trial{settings: settings, objects: objects, lookups: base.Trace.Lookups, uses: findUses(objects)}
	if l.varied == nil && !base.Trace.Has(render.Random|render.Clock) {
		return t, nil
	}

	other, err := l.sampleWithOtherInput(ctx, first, settings)
	if err != nil {
		return nil, err
	}
	// What only the second render has is the other half of something that was renamed.
	t.unwanted = slices.DeleteFunc(contrast.Objects(objects, manifest.Distinct(other.Objects)),
		func(d contrast.Difference) bool { return d.Change == contrast.Added })
	return t, nil
}

func (l *lab) sampleWithOtherInput(ctx context.Context, first *sampler.Sampler, settings []Setting) (sampler.Sample, error) {
	if l.varied == nil {
		return first.Sample(ctx, render.Variant{Draw: 1, Later: true})
	}
	second, err := sampler.New(render.Steered, l.chart, l.options(settings, otherMarker), l.parser)
	if err != nil {
		return sampler.Sample{}, err
	}
	second.ShareStandIns(first.Renderer)
	return second.Sample(ctx, render.Variant{})
}

// object returns the object with that key, or nil.
func (t *trial) object(key manifest.Key) *manifest.Object {
	i := slices.IndexFunc(t.objects, func(o *manifest.Object) bool { return o.Key == key })
	if i < 0 {
		return nil
	}
	return t.objects[i]
}

// isUnwanted reports whether an unwanted field lies at or under a pointer into an object.
func (t *trial) isUnwanted(object manifest.Key, pointer string) bool {
	return slices.ContainsFunc(t.unwanted, func(d contrast.Difference) bool {
		return d.Object == object && (d.Field == "" || jsontree.Within(d.Field, pointer))
	})
}

// readsUnwanted reports whether a use reads an unwanted field of one of the chart's own Secrets.
func (t *trial) readsUnwanted(u use) bool {
	if len(u.keys) == 0 {
		return t.isUnwanted(u.secret, "/data") || t.isUnwanted(u.secret, "/stringData")
	}
	return slices.ContainsFunc(u.keys, func(key string) bool {
		return t.isUnwanted(u.secret, jsontree.Child("/data", key)) ||
			t.isUnwanted(u.secret, jsontree.Child("/stringData", key))
	})
}
