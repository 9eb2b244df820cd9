package analysis

import (
	"slices"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

// drift is a field that the renders agree on, but that the cluster will change.
type drift struct {
	field
	cause string
}

func (a *analyzer) driftingFields() []field {
	return mapSlice(a.drifting, func(d drift) field { return d.field })
}

// clusterDrift reports and returns the drift that Argo CD would show in the chosen mode.
func (a *analyzer) clusterDrift() []drift {
	var drifting []drift
	ignore := func(fields []field, cause string) {
		for _, f := range slices.DeleteFunc(slices.Clone(fields), a.variesAlready) {
			drifting = append(drifting, drift{f, cause})
			if !a.opts.RulesAreGiven {
				a.findings.Inform(finding.ClusterDrift, f.place(), "%s, so the field is ignored.", cause)
			}
		}
	}

	resources := a.resources()
	schemas := schemasIn(resources)
	for _, o := range resources {
		for _, change := range controllerChanges {
			// A server-side diff sees for itself what the API server does.
			if !change.byAPIServer || !a.hasLiveOnlyRules() {
				ignore(change.fields(&a.evidence, o), change.why)
			}
		}
		a.reportUnknownFields(schemas.unknownFields(o))
		if a.hasLiveOnlyRules() {
			continue
		}
		stored := storedByType(o)
		ignore(stored.dropped, "The API server does not store this")
		ignore(schemas.droppedNulls(o), "The API server does not store this null")
		// Client-side apply compares only what the manifest has, or had.
		if !a.isClientSide() || a.opts.Apply.Replaces {
			ignore(stored.filled, "The API server adds this default")
			ignore(a.claimTemplateTypes(o), "The API server adds it to a claim template")
		}
		ignore(stored.nullEntries, "Client-side apply leaves out a key whose value is null")
		ignore(emptiedMaps(stored.nullEntries), "Client-side apply leaves out a map that holds only nulls")
		a.reportNullData(stored.nullEntries)
	}
	for _, f := range drifting {
		if f.path.hasKey("volumeClaimTemplates") && f.path.hasKey("kind") {
			a.reportFrozenList(f.field, finding.Info, "Kubernetes refuses a change to claim templates anyway.")
		}
	}
	return drifting
}

// variesAlready reports whether the renders disagree on the field, or on the name of its object.
// The diff has then decided whether it gets a rule.
func (e *evidence) variesAlready(f field) bool {
	return slices.ContainsFunc(e.differences, func(d *difference) bool {
		return d.object == f.object && (d.kind == nameVaries || d.path.pointer() == f.path.pointer())
	})
}

// reportNullData reports the nulls that a program could miss, which those in labels and annotations are not.
func (r *reporter) reportNullData(nulls []field) {
	for _, f := range nulls {
		holdsData := f.object.Is("", "ConfigMap") || f.object.Is("", "Secret")
		if holdsData && f.path[0].key != "metadata" {
			r.findings.Warn(finding.DroppedField, f.place(),
				"Helm stores this null as an empty string, but Argo CD's client-side apply does not create the key. "+
					"The rule keeps it where it is live. If the key has to exist, set it to \"\" in the values.")
		}
	}
}

func (r *reporter) reportUnknownFields(unknown []field) {
	for _, f := range unknown {
		r.findings.Hold(finding.DroppedField, f.place(),
			"The chart's own CRD has no such field, so the API server refuses or drops it, and the object "+
				"never becomes Synced. Take it out of the values, or fix its spelling.")
	}
}

// ifSet returns the field if the object has it. One that the manifest omits needs no rule: Argo CD leaves it alone.
func ifSet(object *manifest.Object, p path) []field {
	if !p.isSetIn(object) {
		return nil
	}
	return []field{{object, p}}
}

// text returns the field's value if that is a string.
func (f field) text() string {
	text, _ := f.path.valueIn(f.object).(string)
	return text
}

// isBlank reports whether a value is null, or the zero value of its type.
func isBlank(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == false || value == int64(0)
}
