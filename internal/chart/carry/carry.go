package carry

import (
	"context"
	"crypto/sha256"
	"crypto/sha3"
	"encoding/base64"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// Memory has a note on each generated field, by its object and its path. It holds no value.
type Memory map[string]map[string]Note

// Note is what a later render has to know of a field.
type Note struct {
	// Stable is the digest of its stable part.
	Stable string `json:"stable,omitempty"`
	// Draws counts the random values in it.
	Draws int `json:"draws,omitempty"`
}

func nameOf(key manifest.Key) string { return path.Join(key.Group, key.Kind, key.Namespace, key.Name) }

// Options are those of a render with a real lookup, which also finds the live objects.
type Options struct {
	sampler.Options
	// Memory is that of the last render. It is nil for a release that has none, whose generated fields are then all kept.
	Memory Memory
	// IsAdopted is set if another tool has deployed this very revision. IsNewRevision is set if none has deployed it yet.
	IsAdopted, IsNewRevision bool
	// Seed stands in for chance in the names of objects, so it has to be the same in each render of a revision.
	Seed string
	// IsDeployed picks the objects to return. The others, such as hooks that have run, may still hold a live value.
	IsDeployed func(*manifest.Object) bool
}

// Render returns the objects to deploy, and the memory for the next render. An error of the chart can quote a value.
func Render(ctx context.Context, c *chart.Chart, opts Options) ([]*manifest.Object, Memory, error) {
	r, err := newRun(ctx, c, opts)
	if err != nil {
		return nil, nil, err
	}
	if err := r.decide(ctx); err != nil {
		return nil, nil, err
	}
	objects, err := r.objects(ctx)
	if err != nil {
		return nil, nil, err
	}
	memory, err := r.memory(ctx, objects)
	return slices.DeleteFunc(objects, func(o *manifest.Object) bool { return !opts.IsDeployed(o) }), memory, err
}

// run is one call of [Render].
type run struct {
	Options
	chart  *chart.Chart
	parser *manifest.Parser
	survey *analysis.Survey
	fields []*field
}

// field is one that is generated now, or that was at an earlier render.
type field struct {
	analysis.Generated
	// varies is false for one that a lookup has made constant.
	varies bool
	// live is nil if the cluster lacks the field.
	live   any
	isKept bool
}

func newRun(ctx context.Context, c *chart.Chart, opts Options) (r *run, err error) {
	r = &run{Options: opts, chart: c, parser: manifest.NewParser(opts.ObjectNamespace())}
	r.parser.ReadsAsFlux = true
	if r.survey, err = r.surveyWith(ctx, opts.Lookup); err == nil && len(r.survey.Names) > 0 {
		r.State.HasFixedClock, r.State.Fixed = true, drawsInNames(r.survey, opts.Seed)
		r.survey, err = r.surveyWith(ctx, opts.Lookup)
	}
	return r, err
}

func (r *run) surveyWith(ctx context.Context, lookup render.LookupFunc) (*analysis.Survey, error) {
	opts := r.Options.Options
	opts.Lookup = lookup
	opts.PostRender = func(objects []*manifest.Object) (_ []*manifest.Object, err error) {
		if r.PostRender != nil {
			objects, err = r.PostRender(objects)
		}
		stored := make([]*manifest.Object, len(objects))
		for i, o := range objects {
			stored[i] = o.AsStored()
		}
		return stored, err
	}
	return analysis.NewSurvey(ctx, r.chart, opts, r.parser)
}

// decide finds the fields, and which of them keep their live value.
func (r *run) decide(ctx context.Context) (err error) {
	known := r.Memory
	if r.IsAdopted {
		known = r.generatedWithoutLookup(ctx)
	}
	r.fields = fieldsOf(r.survey, known)
	for _, f := range r.fields {
		if f.live, err = r.liveValue(ctx, f.Generated); err != nil {
			return err
		}
		note, isNoted := r.Memory[nameOf(f.Object)][f.Path]
		switch {
		case f.live == nil, f.Content == analysis.RestartMark && r.IsNewRevision:
		case r.Memory == nil:
			f.isKept = r.IsAdopted || f.Content != analysis.Checksum && (f.Stable == "" || f.Content == analysis.Certificate)
		default:
			// Without steering, chance can pass for a part of the digest.
			f.isKept = note.Stable == f.Stable || isNoted && !r.IsNewRevision && !r.survey.IsSteered
		}
	}
	return nil
}

// generatedWithoutLookup finds the fields that were generated at the install, and that a lookup makes constant since.
// A checksum of a password is one: it was taken of another random value than the one that the Secret got.
func (r *run) generatedWithoutLookup(ctx context.Context) Memory {
	if !slices.ContainsFunc(r.survey.Trace.Lookups, func(call render.Lookup) bool { return call.Found }) {
		return nil
	}
	atInstall := *r
	atInstall.State.Revision = 1
	blind, err := atInstall.surveyWith(ctx, nil)
	if err != nil {
		return nil // A chart that needs its lookups has had them at the install too.
	}
	return memoryOf(blind, fieldsOf(blind, nil))
}

// fieldsOf returns those that vary in a survey, and those of a memory that it has as constants.
func fieldsOf(survey *analysis.Survey, known Memory) (fields []*field) {
	isListed := map[string]bool{}
	for _, generated := range survey.Fields {
		fields, isListed[nameOf(generated.Object)+generated.Field] = append(fields, &field{Generated: generated, varies: true}), true
	}
	for _, o := range survey.Objects {
		for _, fieldPath := range jsontree.Keys(known[nameOf(o.Key)]) {
			if pointer, value := find(o.Content, fieldPath); value != nil && !isListed[nameOf(o.Key)+pointer] {
				digest := fmt.Sprintf("=%.8x", sha256.Sum256([]byte(fmt.Sprint(value))))
				fields = append(fields, &field{Object: o.Key, Field: pointer, Path: fieldPath, Stable: digest, In: o})
			}
		}
	}
	return fields
}

// find returns the pointer and the value of the one scalar at a jq path, or nil.
func find(content map[string]any, fieldPath string) (string, any) {
	at := rule.Set{{Group: "*", Kind: "*", JQPathExpressions: []string{fieldPath}}}.Ignored(&unstructured.Unstructured{Object: content})
	if len(at) != 1 {
		return "", nil
	}
	switch value := jsontree.At(content, at[0]).(type) {
	case map[string]any, []any:
		return "", nil
	default:
		return at[0], value
	}
}

func (r *run) liveValue(ctx context.Context, f analysis.Generated) (any, error) {
	if f.Object.Name == "" {
		return nil, nil
	}
	query := render.Query{
		APIVersion: f.In.GVK().GroupVersion().String(), Kind: f.Object.Kind, Namespace: f.Object.Namespace, Name: f.Object.Name,
	}
	found, err := r.Lookup(ctx, query)
	if len(found) == 0 {
		return nil, err
	}
	if _, value := find(found[0], f.Path); value != "" {
		return value, nil
	}
	return nil, nil
}

// objects returns a render that has no stand-in in any object that is deployed.
func (r *run) objects(ctx context.Context) ([]*manifest.Object, error) {
	objects := r.survey.Objects
	replay := newReplay(r)
	isRenderedAnew := func(f *field) bool { return f.varies && !f.isKept && r.IsDeployed(f.In) }
	if r.survey.HasOtherStandIns || slices.ContainsFunc(r.fields, isRenderedAnew) {
		var err error
		if objects, err = replay.render(ctx); err != nil {
			return nil, err
		}
	}

	values := map[manifest.Key]map[string]any{}
	keep := func(f analysis.Generated, value any) {
		values[f.Object] = jsontree.Merge(values[f.Object], map[string]any{f.Field: value})
	}
	for _, f := range r.fields {
		if f.isKept {
			keep(f.Generated, f.live)
		} else if shared := sharedWithKept(f, r.fields, objects); shared != "" {
			keep(f.Generated, shared)
		}
	}
	for _, f := range r.survey.Drifting() {
		live, err := r.liveValue(ctx, f)
		if err != nil {
			return nil, err
		}
		if live != nil {
			keep(f, live)
		}
	}
	return withValues(objects, values), nil
}

// withValues sets only fields that an object has. Of a hook and an ordinary object with one name, one may lack them.
func withValues(objects []*manifest.Object, values map[manifest.Key]map[string]any) []*manifest.Object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		for pointer, value := range values[o.Key] {
			if jsontree.At(o.Content, pointer) != nil {
				changed := *objects[i]
				changed.Content = jsontree.Get[map[string]any](jsontree.With(changed.Content, value, jsontree.Split(pointer)...))
				objects[i] = &changed
			}
		}
	}
	return objects
}

// memory has the digests that the next render will find, when the chart's lookups see these objects.
func (r *run) memory(ctx context.Context, objects []*manifest.Object) (Memory, error) {
	memory := memoryOf(r.survey, r.fields)
	own := map[render.Query]map[string]any{}
	for _, o := range objects {
		if r.IsDeployed(o) {
			own[render.Query{APIVersion: o.GVK().GroupVersion().String(), Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}] = o.Placed().Object
		}
	}
	seesChange := func(call render.Lookup) bool {
		query := render.Query{APIVersion: call.APIVersion, Kind: call.Kind, Namespace: call.Namespace, Name: call.Name}
		live, _ := r.Lookup(ctx, query) // The render has had the same answer.
		return own[query] != nil && (len(live) == 0 || !reflect.DeepEqual(live[0]["data"], own[query]["data"]))
	}
	if len(memory) == 0 || !slices.ContainsFunc(r.survey.Trace.Lookups, seesChange) {
		return memory, nil
	}
	next, err := r.surveyWith(ctx, func(ctx context.Context, query render.Query) ([]map[string]any, error) {
		if own[query] != nil {
			return []map[string]any{own[query]}, nil
		}
		return r.Lookup(ctx, query)
	})
	if err != nil {
		return memory, ctx.Err() // Some charts refuse to be installed over their own objects.
	}
	return memoryOf(next, fieldsOf(next, memory)), nil
}

func memoryOf(survey *analysis.Survey, fields []*field) Memory {
	memory := Memory{}
	for _, f := range fields {
		// A constant needs no memory unless it may differ from what is live, as a checksum does. And a Secret's could be guessed from it.
		if f.Object.Name == "" || !f.varies && f.Object.Is("", "Secret") {
			continue
		}
		if memory[nameOf(f.Object)] == nil {
			memory[nameOf(f.Object)] = map[string]Note{}
		}
		memory[nameOf(f.Object)][f.Path] = Note{Stable: f.Stable, Draws: len(f.drawsAmong(survey.Trace.Draws))}
	}
	return memory
}

// drawsInNames gives each random text that shows in a name one of the same form, which follows from the seed.
func drawsInNames(survey *analysis.Survey, seed string) map[render.Call]string {
	const enough = 4 // Charts cut such strings short.
	fixed := map[render.Call]string{}
	for _, draw := range survey.Trace.Draws {
		start := strings.ToLower(draw.Text[:min(len(draw.Text), enough)])
		if draw.Key != "" || !slices.ContainsFunc(survey.Names, func(name string) bool { return strings.Contains(name, start) }) {
			continue
		}
		text := []byte(draw.Text)
		for i, random := range sha3.SumSHAKE128(fmt.Append(nil, seed, draw.Call), len(text)) {
			if unicode.IsDigit(rune(text[i])) {
				text[i] = '1' + random%9
			} else if unicode.IsLetter(rune(text[i])) {
				text[i] = 'a' + random%6
			}
		}
		fixed[draw.Call] = string(text)
	}
	return fixed
}

// Forecast returns the objects of a render without a cluster, the pointers of the fields that are random as a whole, and the lookups.
// Each generated field has a placeholder that changes when the field would: with its stable part or, for a restart mark, with the seed.
func Forecast(ctx context.Context, c *chart.Chart, opts Options) ([]*manifest.Object, map[manifest.Key][]string, []render.Lookup, error) {
	r, err := newRun(ctx, c, opts)
	if err != nil {
		return nil, nil, nil, err
	}
	values, constant := map[manifest.Key]map[string]any{}, map[manifest.Key][]string{}
	for _, f := range r.survey.Fields {
		cause := f.Stable
		if f.Content == analysis.RestartMark {
			cause = opts.Seed
		}
		placeholder := strings.TrimSuffix("generated-"+cause, "-")
		if f.Object.Is("", "Secret") && jsontree.Within(f.Field, "/data") {
			placeholder = base64.StdEncoding.EncodeToString([]byte(placeholder))
		}
		if jsontree.Get[string](f.In.Content, jsontree.Split(f.Field)...) != "" {
			values[f.Object] = jsontree.Merge(values[f.Object], map[string]any{f.Field: placeholder})
		}
		if cause == "" {
			constant[f.Object] = append(constant[f.Object], f.Field)
		}
	}
	objects := slices.DeleteFunc(withValues(r.survey.Objects, values), func(o *manifest.Object) bool { return !opts.IsDeployed(o) })
	return objects, constant, r.survey.Trace.Lookups, nil
}
