package coverage

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// need is a field that needs a rule, and what the rules so far do for it.
type need struct {
	analysis.Ignored
	// inChart and inCluster are its pointers in the two forms of its object.
	inChart, inCluster string

	removedFromChart, removedFromLive bool
	// isSettled is set if a rule serves it in the right form, or a rule that is not ours in any form.
	isSettled bool
}

func newNeed(field analysis.Ignored) *need {
	n := &need{Ignored: field, inChart: field.Field, inCluster: field.Field}
	if field.StringData {
		key := jsontree.Split(field.Field)[1]
		n.inChart, n.inCluster = jsontree.Child("/stringData", key), jsontree.Child("/data", key)
	}
	return n
}

func (n *need) isKept() bool {
	switch {
	case !n.Generated:
		return n.removedFromLive || n.removedFromChart
	case n.StringData:
		// A sync sends stringData, which wins over the data that the rule has kept.
		return n.removedFromLive && n.removedFromChart
	}
	return n.removedFromLive
}

// judgedObject is one rendered object.
type judgedObject struct {
	*manifest.Object
	needs                      []*need
	serverSideDiff, isUnstable bool
}

func (o *judgedObject) apply(r Rule, use Use) {
	if len(r.ManagedFieldsManagers) > 0 {
		// Which fields a manager owns shows only in a cluster, and those that it changes are likely among them.
		for _, n := range o.needs {
			if !n.Generated {
				n.removedFromLive, n.isSettled = true, true
			}
		}
	}
	keepsSecretValue := false
	for entry, effect := range use.Entries {
		keepsSecretValue = o.applyEntry(entry, effect, r.Ours) && o.Is("", "Secret") || keepsSecretValue
	}
	for _, effect := range use.Entries {
		// No controller fills in a key of a Secret that the chart sets, and whose neighbour it generates.
		hidesOwnKey := func(f Field) bool { return f.Object == o.Key && strings.HasPrefix(f.Pointer, "/data/") }
		effect.IsBroad = effect.IsBroad || keepsSecretValue && slices.ContainsFunc(effect.Hides, hidesOwnKey)
	}
}

// applyEntry reports whether the entry serves a generated field.
func (o *judgedObject) applyEntry(entry rule.Entry, effect *Effect, isOurs bool) bool {
	if o.isUnstable {
		effect.Needed = true
	}
	if o.Role() != manifest.Resource {
		return false
	}
	fromChart, fromLive := o.removedBy(entry)
	if len(fromChart)+len(fromLive) == 0 && o.serverSideDiff && o.Is("", "Secret") {
		effect.Needed = effect.Needed || o.servesMask(entry)
	}
	servesGenerated := false
	for _, n := range o.needs {
		inChart, inLive := covers(fromChart, n.inChart), covers(fromLive, n.inCluster)
		if inChart || inLive {
			o.serve(n, effect, inChart, isOurs)
			n.removedFromChart, n.removedFromLive = n.removedFromChart || inChart, n.removedFromLive || inLive
			servesGenerated = servesGenerated || n.Generated
		}
	}
	if !o.isUnstable {
		o.noteStable(fromLive, effect)
	}
	for _, pointer := range fromLive {
		if list := analysis.FrozenList(o.Object, pointer); list != "" && !servesGenerated {
			effect.Freezes = append(effect.Freezes, Field{o.Key, o.Template, list})
		}
	}
	effect.IsBroad = effect.IsBroad || servesGenerated
	return servesGenerated
}

// serve judges the form of an entry that removes a field from the live object, from the chart's or from both.
func (o *judgedObject) serve(n *need, effect *Effect, inChart, isOurs bool) {
	isRightForm := false
	switch {
	case n.New && (inChart || len(n.Rule.Entries()) == 0):
		effect.Blocks = append(effect.Blocks, n.Ignored)
	case n.Generated && !n.New && !n.StringData && !inChart && !o.serverSideDiff:
		effect.NeedsDiff = true
	default:
		isRightForm, effect.Needed = true, true
	}
	n.isSettled = n.isSettled || isRightForm || !isOurs
}

func covers(removed []string, pointer string) bool {
	return slices.ContainsFunc(removed, func(above string) bool { return jsontree.Within(pointer, above) })
}

// removedBy returns the pointers that an entry removes from the two forms of the object.
func (o *judgedObject) removedBy(entry rule.Entry) (fromChart, fromLive []string) {
	fromChart, fromLive = entry.Ignored(o.Placed()), entry.Ignored(rule.AsLive(o.Placed()))
	// An expression for cluster drift may match only what the cluster will have written.
	for _, n := range o.needs {
		if !n.Generated && entry.IsJQ && len(rule.Set{n.Rule.WithEntries(entry)}.Lacks(rule.Set{n.Rule})) < len(n.Rule.Entries()) {
			if fromLive = append(fromLive, n.inCluster); !entry.IsLiveOnly() {
				fromChart = append(fromChart, n.inChart)
			}
		}
	}
	return fromChart, fromLive
}

// servesMask reports whether an entry removes a field that has a rule from the copy of a Secret in which Argo CD has hidden the values.
func (o *judgedObject) servesMask(entry rule.Entry) bool {
	masked := jsontree.Map(o.Content["data"], func(any) any { return analysis.SecretMask })
	removed := entry.Ignored(&unstructured.Unstructured{Object: jsontree.Merge(o.Placed().Object, map[string]any{"data": masked})})
	return slices.ContainsFunc(o.needs, func(n *need) bool { return covers(removed, n.inCluster) && len(n.Rule.Entries()) > 0 })
}

// noteStable notes the configuration that is under the removed pointers, and needs no rule.
func (o *judgedObject) noteStable(removed []string, effect *Effect) {
	needed := []string{"/metadata/uid", "/status"}
	for _, n := range o.needs {
		needed = append(needed, n.inCluster)
	}
	for _, pointer := range removed {
		if covers(needed, pointer) {
			continue
		}
		if template := o.PodTemplate(); template != "" && jsontree.Within(template+"/spec", pointer) {
			effect.Hides, effect.IsBroad = append(effect.Hides, Field{o.Key, o.Template, pointer}), true
			continue
		}
		value := jsontree.Get[any](rule.AsLive(o.Placed()).Object, jsontree.Split(pointer)...)
		jsontree.Walk(value, pointer, func(leaf string, value any) {
			if value != nil && value != "" && !covers(needed, leaf) {
				effect.Hides = append(effect.Hides, Field{o.Key, o.Template, leaf})
			}
		})
	}
}
