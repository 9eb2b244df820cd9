package live

import (
	"context"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// isLooseCRD reports whether an object is from the folder crds/, which Helm installs apart and keeps no record of.
func isLooseCRD(object *manifest.Object) bool {
	return strings.Contains("/"+object.Template, "/crds/") && !strings.Contains(object.Template, "/templates/")
}

// compareLooseCRDs compares with the live CRDs. By default Flux never updates those, and Argo CD will.
func (c *comparison) compareLooseCRDs(ctx context.Context, target *Cluster) error {
	for _, object := range c.rendered {
		if !isLooseCRD(object) || object.Kind != crdKind.Kind {
			continue
		}
		live, err := target.find(ctx, crdKind, types.NamespacedName{Name: object.Name})
		if err != nil {
			return err
		}
		if live != nil && versionsDiffer(live.Object, object.Content) {
			c.findings.Block(finding.ManifestDiffers, placeOf(object, "/spec/versions"),
				"The cluster has this CRD with other versions or another schema, "+
					"and the first sync would overwrite it. "+
					"If the cluster's is the newer, that can lose data: set install.crds and upgrade.crds to Skip.")
		}
	}
	return nil
}

// versionsDiffer compares the names of two CRDs' versions and of their schemas' fields.
// The API server keeps those as they are, while it drops or fills in much else.
func versionsDiffer(a, b map[string]any) bool {
	names := func(crd map[string]any) map[string]bool {
		found := map[string]bool{}
		for _, version := range jsontree.Get[[]any](crd, "spec", "versions") {
			name := jsontree.Get[string](version, "name")
			found[name] = true
			addFieldNames(found, name, jsontree.Get[any](version, "schema", "openAPIV3Schema"))
		}
		return found
	}
	return !maps.Equal(names(a), names(b))
}

func addFieldNames(found map[string]bool, parent string, schema any) {
	for name, child := range jsontree.Get[map[string]any](schema, "properties") {
		found[parent+"."+name] = true
		addFieldNames(found, parent+"."+name, child)
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if child := jsontree.Get[map[string]any](schema, key); child != nil {
			addFieldNames(found, parent+"[]", child)
		}
	}
}
