package kustomize

import (
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Modernize replaces deprecated fields by their equals: kustomize prints a warning for each.
//
//nolint:staticcheck // it exists to read deprecated fields
func Modernize(k *types.Kustomization) {
	var patches []types.Patch
	for _, patch := range k.PatchesStrategicMerge {
		// A URL can have these characters too, but then it does not parse as a patch and is loaded.
		if strings.ContainsAny(string(patch), "\n{") && checkLocal([]string{string(patch)}) == nil {
			patches = append(patches, types.Patch{Patch: string(patch)})
		} else {
			patches = append(patches, types.Patch{Path: string(patch)})
		}
	}
	k.Patches, k.PatchesStrategicMerge = append(patches, k.Patches...), nil
	if len(k.CommonLabels) > 0 {
		k.Labels, k.CommonLabels = append(k.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: true}), nil
	}
}

// moveJSONPatches runs patchesJson6902 as transformers, again to avoid the
// warning, unless that would put them behind a step that they come before.
//
//nolint:staticcheck // it exists to read a deprecated field
func moveJSONPatches(k *types.Kustomization) {
	if len(k.Images)+len(k.Replicas)+len(k.Replacements) > 0 {
		return
	}
	var transformers []string
	for i, patch := range k.PatchesJson6902 {
		transformers = append(transformers, jsontree.Canonical(map[string]any{
			"apiVersion": "builtin",
			"kind":       "PatchJson6902Transformer",
			"metadata":   map[string]string{"name": fmt.Sprint("patch-", i)},
			"target":     patch.Target,
			"path":       patch.Path,
			"jsonOp":     patch.Patch,
		})+"\n")
	}
	k.Transformers, k.PatchesJson6902 = append(transformers, k.Transformers...), nil
}
