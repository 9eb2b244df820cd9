package remedy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

const probePrefix = "argobridge-probe-"

// PodAnnotations returns, for each workload that has one, the path of a value which annotates its Pods and nothing but Pods.
// It tries each value with annotations in its name, and takes the one that reaches the fewest other workloads.
func PodAnnotations(ctx context.Context, c *chart.Chart, opts Options) (map[manifest.Key][]string, error) {
	parser := manifest.NewParser(opts.ObjectNamespace())
	parser.HashSchemas = true
	plain, err := sampler.New(render.Steered, c, opts.Options, parser)
	if err != nil {
		return nil, withoutValues(ctx, err)
	}
	// Some charts read this one without declaring it.
	candidates := annotationPaths(jsontree.Merge(map[string]any{"podAnnotations": nil}, plain.Values()), nil)
	reached := make([][]manifest.Key, len(candidates))
	var try func(from, to int)
	try = func(from, to int) {
		objects, err := renderProbes(ctx, c, opts, parser, candidates, from, to)
		// One value that has to be a string fails the render for all.
		if err != nil && to-from > 1 && ctx.Err() == nil {
			try(from, (from+to)/2)
			try((from+to)/2, to)
		}
		for i := from; i < to && err == nil; i++ {
			reached[i] = workloadsWith(objects, fmt.Sprint(probePrefix, i, "-x"))
		}
	}
	try(0, len(candidates))
	best, reach := map[manifest.Key][]string{}, map[manifest.Key]int{}
	for i, workloads := range reached {
		for _, workload := range workloads {
			if best[workload] == nil || len(workloads) < reach[workload] {
				best[workload], reach[workload] = candidates[i], len(workloads)
			}
		}
	}
	return best, ctx.Err()
}

func annotationPaths(values map[string]any, above []string) (paths [][]string) {
	for _, key := range jsontree.Keys(values) {
		path := append(slices.Clone(above), key)
		below, isMap := values[key].(map[string]any)
		if strings.Contains(strings.ToLower(key), "annotations") && (isMap || values[key] == nil) {
			paths = append(paths, path)
		}
		paths = append(paths, annotationPaths(below, path)...)
	}
	return paths
}

func renderProbes(
	ctx context.Context, c *chart.Chart, opts Options, parser *manifest.Parser, candidates [][]string, from, to int,
) (objects []*manifest.Object, err error) {
	for i := from; i < to; i++ {
		probe := Setting{Path: append(slices.Clone(candidates[i]), fmt.Sprint(probePrefix, i, "-x")), Value: "x"}
		opts.Values = jsontree.Merge(opts.Values, Values([]Setting{probe}))
	}
	_, err = sampler.SteeredOrPlain(ctx, c, opts.Options, parser, func(s *sampler.Sampler, _ bool) error {
		sample, err := s.Sample(ctx, render.Variant{})
		objects = sample.Objects
		return err
	})
	return objects, err
}

// workloadsWith returns those whose Pods have an annotation, or none if it shows anywhere that cannot change, or is no Pod's.
func workloadsWith(objects []*manifest.Object, annotation string) (workloads []manifest.Key) {
	for _, o := range objects {
		count := strings.Count(jsontree.Canonical(o.Content), annotation)
		isOnPods := jsontree.Get[any](o.Content, append(jsontree.Split(o.PodTemplate()+"/metadata/annotations"), annotation)...) != nil
		switch {
		case count == 0 || o.Role() != manifest.Resource:
		case count > 1 || !isOnPods || o.PodTemplate() == "" || o.Kind == "Job":
			return nil
		default:
			workloads = append(workloads, o.Key)
		}
	}
	return workloads
}
