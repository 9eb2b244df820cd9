package fluxrepo

import (
	"cmp"
	"slices"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// orderReleases gives each release those that its Kustomizations wait for.
func (w *walker) orderReleases() {
	byKey := map[key]*kustomization{}
	for _, k := range w.set.walked {
		byKey[k.key] = k
	}
	needs := map[*kustomization][]*kustomization{}
	for _, k := range w.set.walked {
		for i, ref := range k.spec.DependsOn {
			wanted := key{k.key.GroupKind, cmp.Or(ref.Namespace, k.key.namespace), ref.Name}
			if need := byKey[wanted]; need != nil {
				needs[k] = append(needs[k], need)
			} else {
				w.set.findings().Warn(finding.MissingDependency, w.at(k, jsontree.Index("/spec/dependsOn", i)),
					"%s was not found, so no sync wave waits for it. See that what it deploys is running first.",
					wanted.ref())
			}
		}
	}
	for _, k := range w.set.walked {
		// A parent may depend on its own child, which bootstrapping then applies by hand. That is no cycle.
		if slices.Contains(k.waitsFor(needs, false), k) {
			w.set.findings().Fail(finding.DependencyCycle, w.at(k, "/spec/dependsOn"),
				"The Kustomization waits for itself. Remove one dependency.")
		}
		var after []types.NamespacedName
		for _, need := range k.waitsFor(needs, true) {
			if need != k {
				after = need.appendAwaited(after)
				k.needs = append(k.needs, need.key.namespacedName())
			}
		}
		k.waits = after
		for _, release := range k.releases {
			release.origin.After = after
		}
	}
}

// waitsFor returns what has to be ready before k is applied: its dependencies,
// and theirs, since some of them hold no release.
func (k *kustomization) waitsFor(needs map[*kustomization][]*kustomization, withParents bool) []*kustomization {
	var found []*kustomization
	seen := map[*kustomization]bool{}
	for queue := []*kustomization{k}; len(queue) > 0; queue = queue[1:] {
		for level := queue[0]; level != nil && (withParents || level == queue[0]); level = level.parent {
			for _, need := range needs[level] {
				parentWaitsForIt := level != queue[0] && need == queue[0]
				if !seen[need] && !parentWaitsForIt {
					seen[need] = true
					found = append(found, need)
					queue = append(queue, need)
				}
			}
		}
	}
	return found
}

// appendAwaited adds k's releases, and those of the children that k waits for in turn.
func (k *kustomization) appendAwaited(names []types.NamespacedName) []types.NamespacedName {
	for _, release := range k.releases {
		names = append(names, release.key().namespacedName())
	}
	for _, child := range k.children {
		checked := slices.ContainsFunc(k.spec.HealthChecks, func(check fluxmeta.NamespacedObjectKindReference) bool {
			return check.Kind == child.key.Kind && check.Name == child.key.name
		})
		if k.spec.Wait || checked {
			names = child.appendAwaited(names)
		}
	}
	return names
}
