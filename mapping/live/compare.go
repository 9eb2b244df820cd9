package live

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/flux/helmrecord"
)

// comparison holds a render against what Flux has deployed.
type comparison struct {
	*verifier
	// rendered has the objects that Argo CD compares and applies, which hooks are not.
	rendered map[manifest.Key]*manifest.Object
	// given are the Application's rules, and needed those that the render calls for.
	given, needed rule.Set
	// judged has the fields in which each object differs from what Flux has deployed, be that harmless or reported.
	judged map[manifest.Key][]string
	// asLive adjusts an object of Helm's record before it is compared.
	asLive func(stored *manifest.Object) *manifest.Object
}

func newComparison(r *verifier, v *verification, objects []*manifest.Object, needed rule.Set) *comparison {
	c := &comparison{verifier: r, rendered: byKey(objects), needed: needed, judged: map[manifest.Key][]string{}}
	c.asLive = func(stored *manifest.Object) *manifest.Object { return stored }
	// Without this option a sync overwrites the ignored fields, so the rules keep nothing.
	if !argocd.HasOption(r.desired, argocd.RespectIgnoreDifferences) {
		return c
	}
	c.given = argocd.RuleSet(r.desired.Spec.IgnoreDifferences)
	for _, object := range objects {
		if annotated, found := rule.OfAnnotation(object.Placed()); found && v.argoVersion.AtLeast(3, 6) {
			c.given = append(c.given, annotated)
		}
	}
	return c
}

// ignoring returns a copy of an object's content without what some rules ignore in a live object.
func ignoring(rules rule.Set, key manifest.Key, content map[string]any) map[string]any {
	object := (&manifest.Object{Key: key, Content: content}).Placed()
	object.SetUID("live")
	object = rules.Without(object)
	object.SetUID("")
	return object.Object
}

func byKey(objects []*manifest.Object) map[manifest.Key]*manifest.Object {
	index := map[manifest.Key]*manifest.Object{}
	for _, object := range objects {
		// Flux deploys an object that only Argo CD takes for a hook.
		if object.Role() == manifest.Resource || object.Annotation("helm.sh/hook") == "" {
			index[object.Key] = object
		}
	}
	return index
}

func placeOf(object *manifest.Object, field string) report.Place {
	return report.Place{Object: object.Ref(), Field: field, File: object.Template}
}

// checkRules finds the generated fields that the first sync would replace.
func (c *comparison) checkRules() {
	for _, object := range c.rendered {
		kept := ignoring(c.given, object.Key, object.Content)
		for _, field := range jsontree.ChangedFields(kept, ignoring(c.needed, object.Key, kept)) {
			c.findings.Block(finding.MissingRule, placeOf(object, field),
				"The chart generates this field anew on each render, and the Application has no rule that keeps it, "+
					"so a sync would replace it. Convert again with the chart, and with the versions of the cluster.")
		}
	}
}

// compareWithDeployed compares the lists of objects, and each object field by field if there is a record.
func (c *comparison) compareWithDeployed(target *Cluster, namespace string, skipsCRDs bool, record *helmrecord.Record) error {
	inventory, known := deployed.Inventory(c.original)
	running := map[manifest.Key]bool{}
	for _, item := range inventory {
		// Flux notes the namespace that a manifest names, even for a kind that has none.
		if unscoped := (manifest.Key{Group: item.Group, Kind: item.Kind, Name: item.Name}); c.rendered[unscoped] != nil {
			item.Key = unscoped
		}
		// Flux lists the CRDs of the directory crds/ even if it has skipped them. Helm's record has any others.
		if !skipsCRDs || !item.IsCRD() || c.rendered[item.Key] != nil {
			running[item.Key] = true
		}
	}
	if record != nil {
		objects, err := manifest.NewParser(namespace).Parse("", record.Manifest)
		if err != nil {
			return errors.New("the manifest in Helm's record does not parse")
		}
		for key, stored := range byKey(withTrueScope(target, objects)) {
			running[key] = true
			c.compareFields(c.asLive(stored))
		}
	}
	if known || record != nil {
		c.compareInventory(running)
	}
	return nil
}

func (c *comparison) compareInventory(running map[manifest.Key]bool) {
	for _, key := range slices.SortedFunc(maps.Keys(running), manifest.Compare) {
		if c.rendered[key] == nil {
			c.findings.Block(finding.InventoryDiffers, report.Place{Object: key.Ref()},
				"Flux has deployed this object, and the Application does not have it. It would stay, without an owner.")
		}
	}
	for key, object := range c.rendered {
		// Helm keeps no record of what it installs from crds/.
		isLooseCRD := object.IsCRD() && object.IsFromCRDsDirectory()
		if !running[key] && !isLooseCRD {
			c.findings.Block(finding.InventoryDiffers, placeOf(object, ""),
				"The Application has this object, and Flux has not deployed it. The first sync would create it.")
		}
	}
}

func (c *comparison) compareFields(stored *manifest.Object) {
	object := c.rendered[stored.Key]
	if object == nil {
		return
	}
	c.judged[object.Key] = jsontree.ChangedFields(c.stableFields(stored), c.stableFields(object))
	for _, field := range fewOrAll(c.judged[object.Key]) {
		keys := jsontree.Split(field)
		ours, theirs := jsontree.Get[string](object.Content, keys...), jsontree.Get[string](stored.Content, keys...)
		text := strings.TrimRight(ours, "\n")
		switch {
		case ours == "" || text != strings.TrimRight(theirs, "\n"):
			c.findings.Block(finding.ManifestDiffers, placeOf(object, field),
				"The Application renders this differently from what Flux has deployed, so the first sync would change it. "+
					"`helm get manifest` shows Flux's side.")
		case strings.Contains(text, "\n") && !strings.Contains(field, "/template/"):
			// A string of several lines is a script or a file, and no password. Outside a Pod's template it restarts nothing.
			c.findings.Inform(finding.ManifestDiffers, placeOf(object, field),
				"The first sync puts back the line break at the end of this text, which Flux's Helm has trimmed.")
		default:
			c.findings.Block(finding.ManifestDiffers, placeOf(object, field),
				"This text differs from what Flux has deployed only in the line break at its end, which Flux's Helm trims from "+
					"the last text of a manifest. That would change a password, and in a Pod's template it restarts the Pods.")
		}
	}
}

// takeAsApplied goes on with the objects that Argo CD applies. Where they differ
// from those so far, Flux's suffix on the version has gone, and the conversion has judged that.
func (c *comparison) takeAsApplied(objects []*manifest.Object) {
	applied := byKey(objects)
	for key, object := range applied {
		if suffixed := c.rendered[key]; suffixed != nil {
			c.judged[key] = append(c.judged[key], jsontree.ChangedFields(c.stableFields(suffixed), c.stableFields(object))...)
		}
	}
	c.rendered = applied
}

// fewOrAll returns the fields if they are few enough to read, and otherwise the whole object as one.
func fewOrAll(fields []string) []string {
	const shown = 10
	if len(fields) > shown {
		return []string{""}
	}
	return fields
}

// stableFields returns an object without what is ignored, what is generated, and what Flux adds to each object.
func (c *comparison) stableFields(object *manifest.Object) map[string]any {
	content := jsontree.Clone(ignoring(c.needed, object.Key, ignoring(c.given, object.Key, object.Content)))
	unstructured.RemoveNestedField(content, "metadata", "labels", deployed.ReleaseNameLabel)
	unstructured.RemoveNestedField(content, "metadata", "labels", deployed.ReleaseNamespaceLabel)
	return content
}
