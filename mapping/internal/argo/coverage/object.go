package coverage

import (
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/internal/rules"
)

// need is a field that needs a rule, and what the rules so far do for it.
type need struct {
	analysis.Ignored
	// inChart and inCluster are its pointers in the two forms of its object.
	inChart, inCluster string
	// wanted are the entries that we would write.
	wanted []rules.Entry

	removedFromChart, removedFromLive bool
	// isSettled is set if a rule serves it in the right form, or a rule that is not ours in any form.
	isSettled bool
}

func newNeed(field analysis.Ignored) *need {
	n := &need{Ignored: field, inChart: field.Field, inCluster: field.Field}
	n.wanted = rules.EntriesOf(argov1.ResourceIgnoreDifferences(field.Rule))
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

func (o *judgedObject) apply(rule Rule, use Use) {
	if len(rule.ManagedFieldsManagers) > 0 {
		// Which fields a manager owns shows only in a cluster, and those that it changes are likely among them.
		for _, n := range o.needs {
			if !n.Generated {
				n.removedFromLive, n.isSettled = true, true
			}
		}
	}
	keepsSecretValue := false
	for entry, effect := range use.Entries {
		keepsSecretValue = o.applyEntry(entry, effect, rule.Ours) && o.Is("", "Secret") || keepsSecretValue
	}
	for _, effect := range use.Entries {
		// No controller fills in a key of a Secret that the chart sets, and whose neighbour it generates.
		hidesOwnKey := func(f Field) bool { return f.Object == o.Key && strings.HasPrefix(f.Pointer, "/data/") }
		effect.IsBroad = effect.IsBroad || keepsSecretValue && slices.ContainsFunc(effect.Hides, hidesOwnKey)
	}
}

// applyEntry reports whether the entry serves a generated field.
func (o *judgedObject) applyEntry(entry rules.Entry, effect *Effect, isOurs bool) bool {
	if o.isUnstable {
		effect.Needed = true
	}
	if o.Role() != manifest.Resource {
		return false
	}
	if entry.IsForMask() {
		effect.Needed = effect.Needed || o.serverSideDiff && o.needsRuleAt(entry.MaskedField())
		return false
	}
	fromChart, fromLive := o.removedBy(entry)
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

func (o *judgedObject) needsRuleAt(pointer string) bool {
	return slices.ContainsFunc(o.needs, func(n *need) bool { return n.inCluster == pointer && len(n.wanted) > 0 })
}

// serve judges the form of an entry that removes a field from the live object, from the chart's or from both.
func (o *judgedObject) serve(n *need, effect *Effect, inChart, isOurs bool) {
	isRightForm := false
	switch {
	case n.New && (inChart || len(n.wanted) == 0):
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
func (o *judgedObject) removedBy(entry rules.Entry) (fromChart, fromLive []string) {
	if !entry.IsJQ {
		return entry.Removes(nil), entry.Removes(nil)
	}
	// An expression for cluster drift may match only what a controller will have written.
	for _, n := range o.needs {
		switch {
		case !slices.Contains(n.wanted, entry) || n.StringData:
		case entry.IsLiveOnly():
			return nil, []string{n.inCluster}
		default:
			return []string{n.inChart}, []string{n.inCluster}
		}
	}
	return entry.Removes(o.chartForm()), entry.Removes(o.liveForm())
}

func (o *judgedObject) chartForm() map[string]any {
	if o.Namespace == "" {
		return o.Content
	}
	return jsontree.Merge(o.Content, map[string]any{"metadata": map[string]any{"namespace": o.Namespace}})
}

func (o *judgedObject) liveForm() map[string]any {
	live := jsontree.Merge(o.chartForm(), map[string]any{"metadata": map[string]any{"uid": "live"}})
	if texts, hasTexts := live["stringData"].(map[string]any); hasTexts && o.Is("", "Secret") {
		live["data"] = jsontree.Merge(jsontree.Get[map[string]any](live, "data"), texts)
		delete(live, "stringData")
	}
	return live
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
		value := jsontree.Get[any](o.liveForm(), jsontree.Split(pointer)...)
		jsontree.Walk(value, pointer, func(leaf string, value any) {
			if value != nil && value != "" && !covers(needed, leaf) {
				effect.Hides = append(effect.Hides, Field{o.Key, o.Template, leaf})
			}
		})
	}
}
