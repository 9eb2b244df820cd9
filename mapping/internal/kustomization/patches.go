package kustomization

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
)

// ownPatches returns the patches that do what Flux does after its build, and that leave Flux's objects out.
func (p *Projection) ownPatches() []types.Patch {
	patches := p.deletions()
	for _, o := range p.kept {
		if len(o.substitutions) > 0 {
			patches = append(patches, types.Patch{Target: o.selector(), Patch: jsonPatch(o.substitutions)})
		}
	}
	if common := p.spec.CommonMetadata; common != nil && len(common.Annotations) > 0 {
		// The option commonAnnotations would reach Pod templates too, and so restart the Pods.
		everything := &types.Selector{Kind: ".*"}
		patches = append(patches, annotating(everything, common.Annotations))
	}
	return append(patches, p.markPatches()...)
}

func (p *Projection) deletions() []types.Patch {
	var targets []*types.Selector
	for _, o := range p.dropped {
		var target *types.Selector
		switch {
		case deployed.IsFluxKind(o.Group):
			target = &types.Selector{Group: deployed.FluxGroups}
		case deployed.IsPartOfFlux(o.applied.Object):
			target = &types.Selector{
				Kind: deployed.InstallationKinds, LabelSelector: deployed.PartOfLabel + "=flux",
			}
		default:
			target = o.selector()
		}
		if !slices.ContainsFunc(targets, func(other *types.Selector) bool { return *other == *target }) {
			targets = append(targets, target)
		}
	}
	patches := make([]types.Patch, len(targets))
	for i, target := range targets {
		patches[i] = types.Patch{Target: target, Patch: "{$patch: delete, apiVersion: v1, kind: Any, metadata: {name: any}}"}
	}
	return patches
}

// selector names the object as a patch sees it: with its variables, and before a hash ends its name.
func (o *object) selector() *types.Selector {
	built := o.applied.Unsubstituted
	name := built.GetName()
	if o.hasHashedName() {
		name = hashSuffix.ReplaceAllString(name, "")
	}
	return &types.Selector{
		Group: regexp.QuoteMeta(o.Group), Kind: regexp.QuoteMeta(built.GetKind()),
		Name: regexp.QuoteMeta(name), Namespace: regexp.QuoteMeta(built.GetNamespace())}
}

func jsonPatch(operations []operation) string {
	text := yamlText(operations)
	if last, _ := operations[len(operations)-1].Value.(string); strings.HasSuffix(last, "\n") {
		text += "# Kustomize trims a patch, so this line keeps the line break above.\n"
	}
	return text
}

func annotating(target *types.Selector, annotations map[string]string) types.Patch {
	return types.Patch{Target: target, Patch: yamlText(map[string]any{
		"apiVersion": "v1", "kind": "Any", "metadata": map[string]any{"name": "any", "annotations": annotations},
	})}
}

// fluxPatches returns the Kustomization's patches, but for those that are meant for Flux's objects.
// Those would fail the build once their objects have left Git, and may hold a release's values.
func (p *Projection) fluxPatches() []types.Patch {
	var patches []types.Patch
	for _, patch := range p.spec.Patches {
		converted := types.Patch{Patch: patch.Patch}
		if t := patch.Target; t != nil {
			converted.Target = &types.Selector{
				ResId: resid.NewResIdWithNamespace(resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}, t.Name, t.Namespace),

				AnnotationSelector: t.AnnotationSelector, LabelSelector: t.LabelSelector,
			}
		}
		if !isForFlux(converted) {
			patches = append(patches, converted)
		}
	}
	return patches
}

func isForFlux(patch types.Patch) bool {
	if target := patch.Target; target != nil {
		namesFluxKind := target.Group == "" && slices.Contains([]string{"HelmRelease", "Kustomization"}, target.Kind)
		return namesFluxKind || deployed.IsFluxKind(target.Group)
	}
	chunks := yamlstream.Split(patch.Patch)
	if len(chunks) != 1 {
		return false
	}
	documents, err := chunks[0].Decode()
	if err != nil || len(documents) != 1 {
		return false
	}
	group, _, _ := strings.Cut(jsontree.Get[string](documents[0].Value, "apiVersion"), "/")
	return deployed.IsFluxKind(group)
}

func yamlText(value any) string {
	text, _ := yamlstream.Marshal(value) // It is made of what was read from YAML.
	return string(text)
}
