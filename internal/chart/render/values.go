package render

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// This file merges values. The Helm library cannot do that for us, because what it makes
// of a null changes between its patch releases, and the importing program picks the release.
//
//	Inside a map that the defaults have too     Helm 3   Helm 4
//	null given, the default has a value         dropped  dropped
//	null given, the key is not in the defaults  kept     kept
//	null given, the default is null             dropped  kept
//	nothing given, the default is null          kept     dropped

// ReadValues parses a values file. Helm 3 reads its first YAML document, and Helm 4 merges all of them.
// The error may quote the file.
func (h Helm) ReadValues(data []byte) (map[string]any, error) {
	if err := yamlstream.CheckAliases(string(data)); err != nil {
		return nil, err
	}
	if h == Helm3 {
		return chartutil.ReadValues(data)
	}
	merged := map[string]any{}
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return merged, nil
		}
		if err != nil {
			return nil, err
		}
		values, err := chartutil.ReadValues(document)
		if err != nil {
			return nil, err
		}
		merged = jsontree.Merge(merged, values)
	}
}

// defaultsOf returns the values of a chart that Helm 3's library has loaded, as this Helm would have loaded them.
func (h Helm) defaultsOf(c *chart.Chart) (map[string]any, error) {
	for _, file := range c.Raw {
		if h == Helm3 || file.Name != chartutil.ValuesfileName || !bytes.Contains(file.Data, []byte("\n---")) {
			continue
		}
		asLoaded, _ := Helm3.ReadValues(file.Data) // The loader would have refused a file that fails here.
		replacedByCaller := len(asLoaded)+len(c.Values) > 0 && !reflect.DeepEqual(asLoaded, c.Values)
		if replacedByCaller {
			break
		}
		values, err := h.ReadValues(file.Data)
		if err != nil {
			return nil, fmt.Errorf("values.yaml of %s: %w", c.Name(), err)
		}
		return values, nil
	}
	return c.Values, nil
}

// nullRule says whether a merge acts on nulls.
type nullRule int

const (
	// nullsErase is for a merge whose result templates or conditions read.
	nullsErase nullRule = iota
	// nullsWait is for a merge whose result is merged again. It keeps all nulls for that later merge.
	nullsWait
)

// mergeValues returns the given values, filled up with the defaults of a chart and its subcharts.
func (h Helm) mergeValues(c *chart.Chart, given map[string]any, rule nullRule) (map[string]any, error) {
	values := map[string]any{}
	maps.Copy(values, jsontree.Clone(given))
	return values, h.fillFromCharts(values, c, rule)
}

// fillFromCharts works from the top down, so that what a chart says about a subchart beats the subchart's defaults.
func (h Helm) fillFromCharts(values map[string]any, c *chart.Chart, rule nullRule) error {
	h.fillFromDefaults(values, c, rule)
	for _, sub := range c.Dependencies() {
		if _, isSet := values[sub.Name()]; !isSet {
			values[sub.Name()] = map[string]any{}
		}
		section, isMap := values[sub.Name()].(map[string]any)
		if !isMap {
			return fmt.Errorf("the values for subchart %s are not a map", sub.Name())
		}
		if section == nil {
			section = map[string]any{}
			values[sub.Name()] = section
		}
		h.handDownGlobals(values, section)
		if err := h.fillFromCharts(section, sub, rule); err != nil {
			return err
		}
	}
	return nil
}

// fillFromDefaults merges the top level of one chart's defaults, where the rules differ from those further in.
func (h Helm) fillFromDefaults(values map[string]any, c *chart.Chart, rule nullRule) {
	dropsNullDefaults := h >= Helm4 && rule == nullsErase
	for key, fallback := range jsontree.Clone(c.Values) {
		given, isGiven := values[key]
		givenMap, givenIsMap := given.(map[string]any)
		fallbackMap, fallbackIsMap := fallback.(map[string]any)
		switch {
		case !isGiven && dropsNullDefaults:
			dropNulls(fallbackMap)
			if fallback != nil {
				values[key] = fallback
			}
		case !isGiven:
			values[key] = fallback
		case given == nil && rule == nullsErase:
			delete(values, key)
		case !givenIsMap || !fallbackIsMap:
			// What is given replaces the default.
		case hasSubchart(c, key):
			// A null in here is meant for the subchart's defaults, which come later.
			values[key] = h.fill(givenMap, fallbackMap, nullsWait)
		default:
			if dropsNullDefaults {
				dropNulls(fallbackMap)
			}
			values[key] = h.fill(givenMap, fallbackMap, rule)
		}
	}
}

// fill adds to values what only the defaults have, at any depth, and returns them. The two then share maps.
func (h Helm) fill(values, defaults map[string]any, rule nullRule) map[string]any {
	if values == nil {
		values = map[string]any{}
	}
	if h >= Helm4 && rule == nullsWait {
		copyNulls(defaults, values)
	}
	for key, fallback := range defaults {
		given, isGiven := values[key]
		givenMap, givenIsMap := given.(map[string]any)
		fallbackMap, fallbackIsMap := fallback.(map[string]any)
		canBeErased := rule == nullsErase && (h == Helm3 || fallback != nil)
		switch {
		case !isGiven:
			values[key] = fallback
		case given == nil && canBeErased:
			delete(values, key)
		case givenIsMap && fallbackIsMap:
			values[key] = h.fill(givenMap, fallbackMap, rule)
		}
	}
	return values
}

// copyNulls imitates a side effect of Helm 4's merge, which writes the nulls of the stronger side into the
// weaker. That shows where the weaker map is still in use, as a subchart's is after an import from it.
func copyNulls(weaker, stronger map[string]any) {
	for key, value := range stronger {
		if value == nil && weaker != nil {
			weaker[key] = nil
		}
	}
}

// dropNulls removes the nulls from a map and the maps in it. It does not look into lists.
func dropNulls(values map[string]any) {
	for key, value := range values {
		switch value := value.(type) {
		case nil:
			delete(values, key)
		case map[string]any:
			dropNulls(value)
		}
	}
}

// handDownGlobals lays a chart's global values over those in the section of one of its subcharts.
func (h Helm) handDownGlobals(values, section map[string]any) {
	inherited, parentIsValid := globalsOf(values)
	own, sectionIsValid := globalsOf(section)
	if !parentIsValid || !sectionIsValid {
		return
	}
	for key, value := range inherited {
		existing, exists := own[key]
		existingMap, existingIsMap := existing.(map[string]any)
		valueMap, valueIsMap := value.(map[string]any)
		switch {
		case exists && valueIsMap != existingIsMap:
			// A map neither replaces another type nor is replaced by one.
		case valueIsMap:
			// Helm copies only this level. So what a subchart adds further in reaches
			// its parent and its siblings too, and charts have come to render that way.
			own[key] = h.fill(maps.Clone(valueMap), existingMap, nullsWait)
		default:
			own[key] = value
		}
	}
	section[chartutil.GlobalKey] = own
}

// globalsOf returns the global values, or a new map if there are none. It reports false if they are not a map.
func globalsOf(values map[string]any) (map[string]any, bool) {
	value, isSet := values[chartutil.GlobalKey]
	globals, isMap := value.(map[string]any)
	if globals == nil {
		globals = map[string]any{}
	}
	return globals, isMap || !isSet
}
