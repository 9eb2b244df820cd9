package fluxrepo

import (
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

// holdIfNotFollowed holds the releases that depend on an object if the cluster may not have it as Git says.
func (e *entry) holdIfNotFollowed(k *kustomization) {
	if !e.key().canBeLookedUp() {
		return
	}
	deploys := e.key().isRelease() || e.key().isKustomization()
	switch {
	case e.isLeftAlone():
		e.findings.Hold(finding.SuspendedParent, e.at(""),
			"%s is marked so that Flux does not update it, and the cluster may run another state of it, or none. "+
				"Check before you sync.", e.key().ref())
	case e.hasMark("ssa", "Merge"):
		e.findings.Warn(finding.SuspendedParent, e.at(""),
			"%s is marked so that Flux keeps the fields that others add to it, and the cluster may have more than Git. "+
				"Check before you sync.", e.key().ref())
	}
	if deploys && k.spec.Suspend {
		e.findings.Hold(finding.SuspendedParent, e.at(""),
			"%s is suspended, so the cluster may run another state of this release, or none. Check before you sync.",
			k.key.ref())
	}
	for _, field := range k.ignoredFieldsOf(e) {
		// A finding about a field would count only for a release that reads just that field.
		e.findings.Hold(finding.SuspendedParent, e.at(""),
			"%s leaves %q of %s as it is in the cluster, where it may have another value than in Git. "+
				"Check before you sync.", k.key.ref(), field, e.key().ref())
	}
}

// ignoredFieldsOf returns the pointers in the Kustomization's spec.ignore that bear on what an object deploys.
func (k *kustomization) ignoredFieldsOf(e *entry) []string {
	var fields []string
	for _, rule := range k.spec.Ignore {
		matches, err := rule.Target.Matcher()
		if err == nil && !matches(manifest.New(e.object.Object, "", "")) {
			continue
		}
		for _, field := range rule.Paths {
			if e.canDeployBy(field) {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// canDeployBy reports whether an object of this kind can have the field, and a release can depend on it.
// A rule without a target, such as one for /spec/replicas, is mostly meant for other kinds.
func (e *entry) canDeployBy(field string) bool {
	keys := jsontree.Split(field)
	switch {
	case len(keys) == 0:
		return true
	case e.key().holdsData():
		return keys[0] == "data" || keys[0] == "stringData"
	case keys[0] != "spec":
		return false
	}
	_, isSet := jsontree.Lookup(e.object.Object, keys[:min(2, len(keys))]...)
	return isSet || e.key().isRelease() && jsontree.Within(field, "/spec/values")
}

// isLeftAlone reports whether Flux does not update the object.
func (e *entry) isLeftAlone() bool {
	return e.hasMark("reconcile", "disabled") || e.hasMark("ssa", "Ignore") || e.hasMark("ssa", "IfNotPresent")
}
