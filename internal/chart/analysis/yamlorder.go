package analysis

import (
	"context"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

// toYaml sorts keys "naturally", by a comparison that goes in circles for some keys with digits, such as
// k2, k10 and k1a. Their order then depends on Go's map order, which no render can steer. It shows only
// where the YAML stays a string, or is hashed.

// reportYAMLOrder looks for such keys in the base render. If there are any, plain renders show which fields vary.
func (r *reporter) reportYAMLOrder(ctx context.Context, c *chart.Chart, opts sampler.Options, parser *manifest.Parser) {
	const renders = 16
	if !r.isSteered() || !slices.ContainsFunc(r.base().texts(), hasUnsortableKeys) {
		return
	}
	plain, err := sampler.New(render.Plain, c, opts, parser)
	if err != nil {
		return
	}
	samples, err := plainSamples(ctx, plain, renders)
	if err != nil {
		return // The steered renders have succeeded, so this is a cancelled context or a limit.
	}

	for _, d := range compare(samples) {
		isInText := d.kind == valueVaries || d.kind == orderVaries
		if isInText && d.object.Role() == manifest.Resource && !r.variesAt(d.field) {
			r.findings.Fail(finding.UnstableOrder, d.place(),
				"toYaml cannot sort some keys that mix letters and digits, and prints them in another order each "+
					"time, so the Application flips between Synced and OutOfSync. Pad their numbers to one length, "+
					"or use toJson in the template.")
		}
	}
}

// variesAt reports whether the steered samples differ at a field of another render, or around it.
func (e *evidence) variesAt(f field) bool {
	return slices.ContainsFunc(e.differences, func(d *difference) bool {
		return d.object.Key == f.object.Key && jsontree.Within(f.path.pointer(), d.path.pointer())
	})
}

// texts returns what the render has hashed, and the decoded strings of several lines in its objects.
func (s *sample) texts() []string {
	texts := mapSlice(s.trace.Hashes, func(h render.Hash) string { return h.Input })
	for _, o := range s.objects {
		if isCRD(o) {
			continue
		}
		jsontree.Walk(o.Content, "", func(_ string, value any) {
			text, _ := value.(string)
			if decoded, _ := decodePair(text, text); strings.Contains(decoded, "\n") {
				texts = append(texts, decoded)
			}
		})
	}
	return texts
}

// keyLine matches a line of YAML that starts with a key. The groups are its indentation and the key.
var keyLine = regexp.MustCompile(`^((?: |- )*)["']?([\w./-]+)["']?:(?: |$)`)

// hasUnsortableKeys reports whether a string has keys side by side that toYaml would not always put in one order.
func hasUnsortableKeys(text string) bool {
	// open has the keys so far of each map that has not ended, by their indentation.
	open := map[int][]string{}
	var groups [][]string
	for line := range strings.SplitSeq(text, "\n") {
		match := keyLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		indentation, key := len(match[1]), match[2]
		for depth, keys := range open {
			if depth > indentation {
				groups = append(groups, keys)
				delete(open, depth)
			}
		}
		if strings.ContainsAny(key, "0123456789") {
			open[indentation] = append(open[indentation], key)
		}
	}
	for _, keys := range open {
		groups = append(groups, keys)
	}
	return slices.ContainsFunc(groups, isUnsortable)
}

// isUnsortable asks the YAML library itself, with the keys in many orders.
func isUnsortable(keys []string) bool {
	const shortestCircle, tries = 3, 32
	keys = slices.Compact(sorted(keys))
	if len(keys) < shortestCircle {
		return false
	}
	shuffler := rand.New(rand.NewPCG(0, 0)) //nolint:gosec // It only has to reach many orders.
	outputs := map[string]bool{}
	for range tries {
		shuffler.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		entries := map[string]bool{}
		for _, key := range keys {
			entries[key] = true
		}
		output, _ := yaml.Marshal(entries) // A map of strings always encodes.
		outputs[string(output)] = true
	}
	return len(outputs) > 1
}
