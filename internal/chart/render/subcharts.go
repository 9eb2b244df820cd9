package render

import (
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// This file applies the dependencies in Chart.yaml: aliases, conditions, tags and imported values.
// Helm's library does that too, but with its own way of merging values (see values.go).

// chooseSubcharts gives the subcharts their aliases and removes those that are switched off, at any depth.
// The prefix leads from the top chart's values to those of c, as in "database.metrics.".
func (h Helm) chooseSubcharts(c *chart.Chart, given map[string]any, prefix string) error {
	if len(c.Metadata.Dependencies) == 0 {
		return nil
	}
	h.applyAliases(c)
	values, err := h.mergeValues(c, given, nullsErase)
	if err != nil {
		return err
	}
	switchedOff := map[string]bool{}
	for _, need := range c.Metadata.Dependencies {
		need.Enabled = isSwitchedOn(need, values, prefix)
		if !need.Enabled {
			switchedOff[need.Name] = true
		}
	}
	c.Metadata.Dependencies = slices.DeleteFunc(slices.Clone(c.Metadata.Dependencies),
		func(need *chart.Dependency) bool { return switchedOff[need.Name] })
	c.SetDependencies(slices.DeleteFunc(slices.Clone(c.Dependencies()),
		func(sub *chart.Chart) bool { return switchedOff[sub.Name()] })...)

	for _, sub := range c.Dependencies() {
		if err := h.chooseSubcharts(sub, values, prefix+sub.Name()+"."); err != nil {
			return err
		}
	}
	return nil
}

// applyAliases leaves c with the subcharts that Chart.yaml does not list, and then one for each entry there.
func (h Helm) applyAliases(c *chart.Chart) {
	var subcharts []*chart.Chart
	for _, sub := range c.Dependencies() {
		asksForIt := func(need *chart.Dependency) bool { return satisfies(sub, need) }
		if !slices.ContainsFunc(c.Metadata.Dependencies, asksForIt) {
			subcharts = append(subcharts, sub)
		}
	}
	for _, need := range c.Metadata.Dependencies {
		found := slices.IndexFunc(c.Dependencies(), func(sub *chart.Chart) bool { return satisfies(sub, need) })
		if need.Alias != "" {
			need.Name = need.Alias
		}
		if found >= 0 {
			subcharts = append(subcharts, h.copyUnderName(c.Dependencies()[found], need.Name))
		}
	}
	c.SetDependencies(subcharts...)
}

func satisfies(sub *chart.Chart, need *chart.Dependency) bool {
	return sub.Name() == need.Name && chartutil.IsCompatibleRange(need.Version, sub.Metadata.Version)
}

// copyUnderName copies a subchart for one entry in Chart.yaml. In Helm 3 the copies share their
// own subcharts and the entries for those, so that what one alias does to them shows in the other.
func (h Helm) copyUnderName(sub *chart.Chart, name string) *chart.Chart {
	copied := *sub
	metadata := *sub.Metadata
	metadata.Name = name
	copied.Metadata = &metadata
	if h >= Helm4 {
		return cloneChart(&copied)
	}
	return &copied
}

// isSwitchedOn goes by the first condition that is a boolean. Without one, a
// subchart is on unless some of its tags are false and none is true.
func isSwitchedOn(need *chart.Dependency, values map[string]any, prefix string) bool {
	for condition := range strings.SplitSeq(strings.TrimSpace(need.Condition), ",") {
		value, _ := chartutil.Values(values).PathValue(prefix + condition) // A missing value decides nothing.
		if isOn, isBool := value.(bool); isBool && condition != "" {
			return isOn
		}
	}
	isOn := true
	for _, tag := range need.Tags {
		switch jsontree.Get[any](values, "tags", tag) {
		case true:
			return true
		case false:
			isOn = false
		}
	}
	return isOn
}

// importValues adds to the defaults of each chart what it imports from its subcharts, from the bottom up.
// Like Helm, it also folds the subcharts' defaults into those of any chart that lists a dependency.
func (h Helm) importValues(c *chart.Chart) error {
	for _, sub := range c.Dependencies() {
		if err := h.importValues(sub); err != nil {
			return err
		}
	}
	if len(c.Metadata.Dependencies) == 0 {
		return nil
	}
	defaults, err := h.mergeValues(c, nil, nullsWait)
	if err != nil {
		return err
	}
	imported := map[string]any{}
	for _, need := range c.Metadata.Dependencies {
		entries := need.ImportValues
		need.ImportValues = nil
		for _, entry := range entries {
			child, parent, isValid := readImport(entry)
			if !isValid {
				continue
			}
			// Templates see the entry in this form. It is not valid, so an alias that shares it imports nothing.
			need.ImportValues = append(need.ImportValues, map[string]string{"child": child, "parent": parent})
			table, err := chartutil.Values(defaults).Table(need.Name + "." + child)
			if err != nil {
				continue // Helm only warns of a map that is missing.
			}
			// As in Helm, later imports write into the subchart's own map, unless it is empty and AsMap replaces it.
			h.fill(imported, nestUnder(parent, table.AsMap()), nullsWait)
			if isTooDeep(imported, 0) {
				return fmt.Errorf("%w: it imports a map into itself", ErrLimit)
			}
		}
	}
	c.Values = h.fill(jsontree.Clone(defaults), imported, nullsWait)
	return nil
}

// readImport returns the paths of an entry of import-values: where the subchart has a map, and where that goes.
func readImport(entry any) (child, parent string, isValid bool) {
	switch entry := entry.(type) {
	case string:
		return "exports." + entry, ".", true
	case map[string]any:
		return fmt.Sprint(entry["child"]), fmt.Sprint(entry["parent"]), true
	}
	return "", "", false
}

// nestUnder returns values that have the table at a dotted path. The path "." is the top.
func nestUnder(path string, table map[string]any) map[string]any {
	if path == "." {
		return table
	}
	for _, key := range slices.Backward(strings.Split(path, ".")) {
		table = map[string]any{key: table}
	}
	return table
}
