package remedy

import (
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// value is something that the chart lets a user set.
type value struct {
	path []string
	// current is nil if it is not set. It is never a map with entries.
	current any
}

func (v value) key() string { return v.path[len(v.path)-1] }

// section returns the path of the map that holds the value.
func (v value) section() []string { return v.path[:len(v.path)-1] }

// parentKey returns the key of that map, or "" at the top.
func (v value) parentKey() string {
	if len(v.path) == 1 {
		return ""
	}
	return v.path[len(v.path)-2]
}

// valueReference matches a value that a template names in full.
var valueReference = regexp.MustCompile(`\.Values((?:\.\w+)+)`)

// listValues returns the merged values of a chart, and those that only its templates name, as many do with
// a setting that is commented out. It leaves out the values of the subcharts that are switched off.
func listValues(c *chart.Chart, merged map[string]any) []value {
	var values []value
	var collect func(node any, path []string)
	collect = func(node any, path []string) {
		table := jsontree.Get[map[string]any](node)
		if len(table) == 0 && len(path) > 0 {
			values = append(values, value{path: path, current: node})
		}
		for key, child := range table {
			collect(child, slices.Concat(path, []string{key}))
		}
	}
	collect(merged, nil)
	for _, path := range namedInTemplates(c, nil) {
		if isUnset(merged, path) {
			values = append(values, value{path: path})
		}
	}
	// Each subchart has a copy of the global values, and setting the top one is enough.
	values = slices.DeleteFunc(values, func(v value) bool {
		return slices.Contains(v.path[1:], "global") || isSwitchedOff(merged, v.section())
	})
	slices.SortFunc(values, func(a, b value) int { return slices.Compare(a.path, b.path) })
	return slices.CompactFunc(values, func(a, b value) bool { return slices.Equal(a.path, b.path) })
}

// namedInTemplates returns the paths that the templates of a chart and its subcharts read, from the top chart's values.
func namedInTemplates(c *chart.Chart, prefix []string) [][]string {
	var paths [][]string
	for _, template := range c.Templates {
		for _, match := range valueReference.FindAllSubmatch(template.Data, -1) {
			paths = append(paths, slices.Concat(prefix, strings.Split(string(match[1]), ".")[1:]))
		}
	}
	for _, sub := range c.Dependencies() {
		if sub.Metadata.Type == "library" {
			continue // Its templates read the values of whichever chart calls them.
		}
		for _, name := range namesOf(sub, c) {
			paths = append(paths, namedInTemplates(sub, slices.Concat(prefix, []string{name}))...)
		}
	}
	return paths
}

// namesOf returns the keys under which a subchart has its values.
func namesOf(sub, parent *chart.Chart) []string {
	names := []string{sub.Name()}
	for _, need := range parent.Metadata.Dependencies {
		if need != nil && need.Name == sub.Name() && need.Alias != "" {
			names = append(names, need.Alias)
		}
	}
	return names
}

// isUnset reports whether there is no value at the path, and setting one would replace nothing else.
func isUnset(node any, path []string) bool {
	for _, key := range path {
		table, isMap := node.(map[string]any)
		if !isMap {
			return node == nil
		}
		node = table[key]
	}
	return node == nil
}

// isSwitchedOff reports whether a section lies in one with `enabled: false`. The section's own switch does
// not count, because turning that on can be the remedy, and nor does any switch for cert-manager.
func isSwitchedOff(merged map[string]any, section []string) bool {
	for length := 1; length < len(section); length++ {
		isOff := jsontree.Get[any](merged, append(slices.Clone(section[:length]), "enabled")...) == false
		if isOff && !certManagerWord.MatchString(section[length-1]) {
			return true
		}
	}
	return false
}
