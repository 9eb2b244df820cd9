package analysis

import (
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// reportInvalidObjects reports the documents that have no kind or no name, and the objects that are rendered twice.
func (r *reporter) reportInvalidObjects() {
	for _, object := range r.base().objects {
		switch {
		case object.Kind == "":
			r.findings.Fail(finding.InvalidManifest, field{object, keyPath("kind")}.place(),
				"A document has no kind, so Argo CD will refuse all of the manifests. "+
					"Fix the template or the values that feed it.")
		case object.Name == "" && object.Role() == manifest.Resource:
			r.findings.Fail(finding.InvalidManifest, field{object, keyPath("metadata", "name")}.place(),
				"The object has no name, so no sync can apply it. Only a hook may have a generateName in its place. "+
					"Give it a name, or make it a hook.")
		}
		r.reportUntextualMarks(object)
	}
	for _, object := range r.base().replaced {
		r.findings.Warn(finding.RepeatedObject, field{object: object}.place(),
			"The chart renders this object more than once. Argo CD applies only the last copy, and shows a warning. "+
				"Switch the others off in the values.")
	}
}

// reportUntextualMarks reports the labels and annotations that are no strings, beside which Argo CD cannot put its tracking mark.
func (r *reporter) reportUntextualMarks(object *manifest.Object) {
	for _, section := range []string{"annotations", "labels"} {
		for key, value := range jsontree.Get[map[string]any](object.Content, "metadata", section) {
			at := field{object, keyPath("metadata", section, key)}.place()
			switch _, isString := value.(string); {
			case value != nil && !isString:
				r.findings.Fail(finding.InvalidManifest, at, "The value is not a string, so Argo CD cannot apply the object. Put it in quotes.")
			// Argo CD marks no CRD.
			case value == nil && section == "annotations" && !isCRD(object):
				r.findings.Fail(finding.InvalidManifest, at,
					"The annotation is null. Helm takes that for an empty string, but Argo CD fails to add its tracking "+
						"annotation, and then refuses all of the manifests. Set it to \"\" in the values.")
			}
		}
	}
}

// reportUnfixable reports the differences in ordinary objects that no rule can hide.
func (r *reporter) reportUnfixable() {
	for _, d := range r.differences {
		if d.object.Role() != manifest.Resource {
			continue
		}
		switch d.kind {
		case nameVaries:
			r.findings.Fail(finding.UnstableName, d.placeWithStableName(),
				"The object is named anew on each render, so the Application is never Synced and each sync "+
					"replaces it. No rule can help: fix the name in the values, or make the object a hook.")
		case orderVaries:
			r.findings.Fail(finding.UnstableOrder, d.place(),
				"Only the order varies, so the Application flips between Synced and OutOfSync, "+
					"and a rule would hide real changes. Sort in the template, as in `keys . | sortAlpha`.")
		case shapeVaries:
			r.findings.Fail(finding.UnstableShape, d.place(),
				"The keys or entries here vary between renders, so the Application will not stay Synced, "+
					"and no rule can name them. Fix them in the values or the template.")
		case presenceVaries:
			r.findings.Fail(finding.UnstableShape, d.place(),
				"Only some renders have this object, so syncs will create and prune it by turns. "+
					"Fix its condition in the values or the template.")
		case valueVaries:
			// A rule can hide this one.
		}
	}
}

// placeWithStableName is place with * for the part of the object's name that varies.
// The name in the base render holds a stand-in, which the user would never see in a cluster.
func (d *difference) placeWithStableName() report.Place {
	place := d.place()
	for _, form := range d.forms {
		place.Object.Name = wildcardName(place.Object.Name, form.Name)
		place.Object.Namespace = wildcardName(place.Object.Namespace, form.Namespace)
	}
	return place
}

// wildcardName returns a pattern for both names, such as "job-*" for "job-a1" and "job-a2".
func wildcardName(a, b string) string {
	if a == b {
		return a
	}
	prefix := commonPrefix(a, b)
	return prefix[:strings.LastIndexAny(prefix, "-.")+1] + "*"
}
