package job

import (
	"context"
	"fmt"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/contrast"
	"github.com/argobridge/argobridge/internal/chart/remedy"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/object/wrapper"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Tasks is a set of things to find out about a chart.
type Tasks uint16

// The tasks.
const (
	// Analyse finds the rules and the findings.
	Analyse Tasks = 1 << iota
	// KeepObjects returns the objects of the analysis too.
	KeepObjects
	// Contrast finds where Flux renders the analysed chart in another way than Argo CD.
	Contrast
	// FindRemedy searches for the settings under which the chart generates nothing.
	FindRemedy
	// FindSecretNames searches for the settings that take a Secret by name, in place of the values at SecretPaths.
	FindSecretNames
	// ListIgnored returns each field of the analysis that needs a rule, and a summary of each object.
	ListIgnored
	// RenderPlainly returns the objects of one render with Helm's own functions, and so with real random values.
	RenderPlainly
	// ListVarying returns each field of the analysis that differs between renders.
	ListVarying
	// FindPodAnnotations searches for the value that annotates the Pods of each workload.
	FindPodAnnotations
	// RenderBase returns the objects that the analysis would, but renders only once and finds nothing out.
	RenderBase
)

func (t Tasks) has(task Tasks) bool { return t&task != 0 }

// Job is one chart with one set of values, and what is wanted of it.
type Job struct {
	Tasks Tasks
	Chart *chart.Chart `cbor:"-"`
	// Options have no functions. Those are the Host's.
	Options analysis.ChartOptions
	// Previous is set if the analysis is for an upgrade. Its Render is not used.
	Previous *analysis.Previous
	// Wrapper, if set, changes the objects of each render.
	Wrapper *wrapper.Wrapper
	// SecretPaths are as in [remedy.ByName].
	SecretPaths [][]string
	Host        Host `cbor:"-"`
}

// Host is what a job can ask of its caller. Each function may be nil.
type Host struct {
	// Lookup answers `lookup` in the render that imitates Flux.
	Lookup render.LookupFunc
	// PostRender stands in for the Wrapper. It must not modify its argument.
	PostRender func(context.Context, []map[string]any) ([]map[string]any, error)
	// Deployed returns the chart and the options that the Previous Application has deployed, or nil. The job has no tasks.
	Deployed func(context.Context) *Job
}

// Result has the outcome of each task that was asked for.
type Result struct {
	Rules      rule.Set
	Findings   []finding.Finding
	Mode       *rule.Mode
	Ignored    []analysis.Ignored
	Varying    []analysis.Varying
	AbsentAPIs []string
	// Objects have stand-ins in place of random values, unless they were rendered plainly, and then must never leave the library.
	Objects []*manifest.Object

	// Helms, VendorSuffix and Lookups are the contrasts of those names. Each is empty if nothing can differ.
	Helms, VendorSuffix, Lookups contrast.Result

	Remedy         *remedy.Result
	Alternatives   []remedy.Alternative
	PodAnnotations map[manifest.Key][]string
}

// runHere does the job in this process.
func (j *Job) runHere(ctx context.Context) (*Result, error) {
	result := &Result{}
	opts := j.Options
	opts.PostRender = j.postRender(ctx)
	sampling := sampler.Options{Options: opts.Options.Options, PostRender: opts.PostRender}
	search := remedy.Options{Options: sampling}

	var err error
	if j.Tasks.has(Analyse) {
		err = j.analyse(ctx, opts, result)
	}
	if err == nil && j.Tasks.has(Contrast) {
		if err = j.contrast(ctx, sampling, result); err != nil {
			err = fmt.Errorf("comparing with what Flux renders: %w", err)
		}
	}
	if err == nil && j.Tasks.has(RenderPlainly) {
		result.Objects, err = sampler.Once(ctx, j.Chart, sampling)
	}
	if err == nil && j.Tasks.has(RenderBase) {
		result.Objects, err = analysis.RenderBase(ctx, j.Chart, opts)
	}
	if err == nil && j.Tasks.has(FindRemedy) {
		result.Remedy, err = remedy.Find(ctx, j.Chart, search)
	}
	if err == nil && j.Tasks.has(FindPodAnnotations) {
		result.PodAnnotations, err = remedy.PodAnnotations(ctx, j.Chart, search)
	}
	if err == nil && j.Tasks.has(FindSecretNames) {
		result.Alternatives, err = remedy.ByName(ctx, j.Chart, search, j.SecretPaths)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (j *Job) analyse(ctx context.Context, opts analysis.ChartOptions, result *Result) error {
	analysed, err := analysis.Chart(ctx, j.Chart, opts)
	if err != nil {
		return err
	}
	if j.Previous != nil {
		previous := *j.Previous
		previous.Render = func() *analysis.Result { return j.analyseDeployed(ctx) }
		analysed = analysed.AsUpgradeOf(previous)
	}
	result.Rules, result.Findings, result.Mode = analysed.Rules, analysed.Findings, analysed.Mode
	if j.Tasks.has(ListIgnored) {
		result.Ignored, result.AbsentAPIs = analysed.Ignored(), analysed.AbsentAPIs()
		result.Objects = summariesOf(analysed.Objects, result.Ignored)
	}
	if j.Tasks.has(ListVarying) {
		result.Varying = analysed.Varying()
	}
	if j.Tasks.has(KeepObjects) {
		result.Objects = analysed.Objects
	}
	return nil
}

func summariesOf(objects []*manifest.Object, ignored []analysis.Ignored) []*manifest.Object {
	hasRuleInSchema := map[manifest.Key]bool{}
	for _, field := range ignored {
		hasRuleInSchema[field.Object] = hasRuleInSchema[field.Object] || jsontree.Within(field.Field, "/spec/versions")
	}
	summaries := make([]*manifest.Object, len(objects))
	for i, o := range objects {
		summaries[i] = o.Summary(hasRuleInSchema[o.Key])
	}
	return summaries
}

// analyseDeployed returns nil if what was deployed cannot be had, or does not render.
func (j *Job) analyseDeployed(ctx context.Context) *analysis.Result {
	if j.Host.Deployed == nil {
		return nil
	}
	deployed := j.Host.Deployed(ctx)
	if deployed == nil {
		return nil
	}
	opts := deployed.Options
	opts.Limits, opts.MemoryIsWatched = j.Options.Limits, j.Options.MemoryIsWatched
	opts.OnlyUsedSchemas, opts.FindRetyped, opts.VersionSuffixed = true, false, false
	result, err := analysis.Chart(ctx, deployed.Chart, opts)
	if err != nil {
		return nil
	}
	return result
}

func (j *Job) contrast(ctx context.Context, opts sampler.Options, result *Result) error {
	helms, err := contrast.Helms(ctx, j.Chart, opts)
	if err != nil {
		return err
	}
	suffix, err := contrast.VendorSuffix(ctx, j.Chart, opts)
	if err != nil {
		return err
	}
	result.Helms, result.VendorSuffix = *helms, *suffix

	if j.Host.Lookup == nil || !finding.Has(result.Findings, finding.Lookup) {
		return nil
	}
	opts.Lookup = j.Host.Lookup
	lookups, err := contrast.Lookups(ctx, j.Chart, opts)
	if err != nil {
		return err
	}
	result.Lookups = *lookups
	return nil
}

// postRender returns a function that keeps the template of each object, or nil if nothing changes them.
func (j *Job) postRender(ctx context.Context) func([]*manifest.Object) ([]*manifest.Object, error) {
	apply := j.Wrapper.Apply
	if j.Host.PostRender != nil {
		apply = func(objects []map[string]any) ([]map[string]any, error) { return j.Host.PostRender(ctx, objects) }
	} else if j.Wrapper == nil {
		return nil
	}
	return func(objects []*manifest.Object) ([]*manifest.Object, error) {
		return Patched(objects, j.Options.ObjectNamespace(), apply)
	}
}

// Patched passes objects through a function of their contents, and keeps the template of each.
func Patched(
	objects []*manifest.Object, namespace string, apply func([]map[string]any) ([]map[string]any, error),
) ([]*manifest.Object, error) {
	contents := make([]map[string]any, len(objects))
	templates := map[manifest.Key]string{}
	for i, object := range objects {
		contents[i] = object.Content
		templates[object.Key] = object.Template
	}
	contents, err := apply(contents)
	if err != nil {
		return nil, err
	}
	patched := make([]*manifest.Object, len(contents))
	for i, content := range contents {
		patched[i] = manifest.New(content, "", namespace)
		patched[i].Template = templates[patched[i].Key]
	}
	return patched, nil
}
