package contrast

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// Result says how two sides differ. If one of them fails, there are no Differences.
type Result struct {
	// Compared is false if the second side was not rendered, because it cannot differ.
	Compared bool
	// Differences are in the order of their objects and fields.
	Differences []Difference
	// FirstFails or SecondFails is set if that side does not render.
	FirstFails, SecondFails *Failure
	// Lookups are the distinct calls of `lookup` that were answered, each with whether it found anything.
	Lookups []render.Lookup
}

// Differs reports whether anything differs, be it only a generated value.
func (r *Result) Differs() bool {
	return len(r.Differences) > 0 || r.FirstFails != nil || r.SecondFails != nil
}

// Failure is a side that does not render.
type Failure struct {
	// Place is a template and perhaps a line, as in "web/templates/secret.yaml:4". It is empty
	// if the failure lies elsewhere, as when the values break the schema.
	Place string
}

// ErrNeitherRenders is wrapped by the error for a chart that fails on both sides.
var ErrNeitherRenders = errors.New("the chart renders in neither way")

// Helms contrasts Helm 3, the first side, with Helm 4. It leaves out the second render if the
// values merge alike and the templates use nothing that the two answer differently.
func Helms(ctx context.Context, c *chart.Chart, opts sampler.Options) (*Result, error) {
	first, second := opts, opts
	first.Helm = render.Helm3
	second.Helm = max(opts.Helm, render.Helm4)
	return contrast(ctx, c, first, second, func(trace render.Trace) bool {
		return trace.HelmSpecific || !render.MergesAlike(c, opts.Values)
	})
}

// VendorSuffix contrasts the Kubernetes version without an ending such as "-gke.1", as Argo CD passes
// it, with the whole one, as Flux does. It renders nothing if opts.KubeVersion has no such ending.
func VendorSuffix(ctx context.Context, c *chart.Chart, opts sampler.Options) (*Result, error) {
	if !strings.ContainsAny(opts.KubeVersion, "-+") {
		return &Result{}, nil
	}
	first, second := opts, opts
	first.KeepVendorSuffix = false
	second.KeepVendorSuffix = true
	return contrast(ctx, c, first, second, func(render.Trace) bool { return true })
}

// contrast renders the first side, and the second unless mayDiffer rules that out from the trace of the first.
func contrast(
	ctx context.Context, c *chart.Chart, firstOpts, secondOpts sampler.Options, mayDiffer func(render.Trace) bool,
) (*Result, error) {
	p := newPair(c, firstOpts, secondOpts)
	if err := p.first.start(ctx, nil); err != nil {
		return nil, err
	}
	if p.first.failure == nil && !mayDiffer(p.first.base.trace) {
		return &Result{}, nil
	}
	return p.finish(ctx, render.Variant{})
}

// Lookups contrasts a render in which `lookup` finds nothing, as under Argo CD, with one in which opts.Lookup
// answers it. It calls that function only if the chart looks something up, in an install or in an upgrade.
func Lookups(ctx context.Context, c *chart.Chart, opts sampler.Options) (*Result, error) {
	if opts.Lookup == nil {
		return nil, errors.New("there is no function to answer lookups")
	}
	without := opts
	without.Lookup = nil
	p := newPair(c, without, opts)
	if err := p.first.start(ctx, nil); err != nil {
		return nil, err
	}
	variants := []render.Variant{{}}
	if p.first.failure != nil {
		return p.finish(ctx, variants...) // The chart may fail for want of what it looks up.
	}
	looksUp := len(p.first.base.trace.Lookups) > 0
	if p.first.base.trace.Has(render.ReleaseState) {
		// Many charts look only in an upgrade, which is what Flux last ran for most releases.
		upgrade, err := p.first.tryVariant(ctx, render.Variant{Upgrade: true})
		if err != nil {
			return nil, err
		}
		if upgrade != nil && len(upgrade.trace.Lookups) > 0 {
			looksUp = true
			variants = append(variants, render.Variant{Upgrade: true})
		}
	}
	if !looksUp {
		return &Result{}, nil
	}
	return p.finish(ctx, variants...)
}

// pair is the two sides of one contrast.
type pair struct {
	first, second *side
	secrets       *secretGuard
}

func newPair(c *chart.Chart, firstOpts, secondOpts sampler.Options) *pair {
	secrets := &secretGuard{}
	firstOpts.Lookup = secrets.watch(firstOpts.Lookup)
	secondOpts.Lookup = secrets.watch(secondOpts.Lookup)
	parser := manifest.NewParser(firstOpts.ObjectNamespace())
	return &pair{
		first:   &side{chart: c, opts: firstOpts, parser: parser},
		second:  &side{chart: c, opts: secondOpts, parser: parser},
		secrets: secrets,
	}
}

// finish renders the second side, and compares the two in each of the variants.
func (p *pair) finish(ctx context.Context, variants ...render.Variant) (*Result, error) {
	if err := p.second.start(ctx, p.first.sampler); err != nil {
		return nil, err
	}
	if p.first.failure != nil && p.second.failure != nil {
		if place := p.first.failure.Place; place != "" {
			return nil, fmt.Errorf("%w: %s fails", ErrNeitherRenders, place)
		}
		return nil, ErrNeitherRenders
	}
	result := &Result{Compared: true, FirstFails: p.first.failure, SecondFails: p.second.failure}
	for _, variant := range variants {
		if err := p.compare(ctx, variant, result); err != nil {
			return nil, err
		}
	}
	p.secrets.withhold(result, p.first)
	result.Differences = sortedDifferences(result.Differences)
	result.Lookups = distinct(result.Lookups)
	return result, nil
}

// compare adds the lookups and the differences of one variant to the result.
func (p *pair) compare(ctx context.Context, variant render.Variant, result *Result) error {
	first, err := p.first.tryVariant(ctx, variant)
	if err != nil {
		return err
	}
	second, err := p.second.tryVariant(ctx, variant)
	if err != nil || second == nil {
		return err
	}
	if p.second.opts.Lookup != nil {
		result.Lookups = append(result.Lookups, second.trace.Lookups...)
	}
	if first == nil {
		return nil
	}
	for _, d := range Objects(first.objects, second.objects) {
		owner := p.first
		if d.Change == Added {
			owner = p.second
		}
		d.Generated, err = owner.generates(ctx, variant, d)
		if err != nil {
			return err
		}
		result.Differences = append(result.Differences, d)
	}
	return nil
}

// distinct returns the items without repeats, in their order.
func distinct[T comparable](items []T) []T {
	var kept []T
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}
