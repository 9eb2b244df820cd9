package fluxrepo

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
)

var (
	// remote matches what kustomize would download or clone.
	remote   = regexp.MustCompile(`(?i)^(?:[a-z+]+://|git::|[^/]+@|github\.com[:/])`)
	userinfo = regexp.MustCompile(`(//)[^/]*@|\?.*`)
)

// confine takes out of a kustomization whatever would make kustomize leave the
// tree, and the resources that would fail the whole build, and reports each.
func (b *build) confine(k *types.Kustomization, name string) error {
	modernize(k)
	k.Resources = slices.DeleteFunc(k.Resources, func(entry string) bool {
		return b.dropRemote(name, entry, false) || b.dropBroken(name, entry)
	})
	changesOthers := func(entry string) bool { return b.dropRemote(name, entry, true) }
	for _, list := range []*[]string{&k.Components, &k.Crds, &k.Configurations, &k.Generators, &k.Transformers, &k.Validators} {
		*list = slices.DeleteFunc(*list, changesOthers)
		if slices.ContainsFunc(*list, loadsURL) {
			return errors.New("it configures a plugin that loads a URL")
		}
	}
	for _, list := range []*[]types.Patch{&k.Patches, &k.PatchesJson6902} { //nolint:staticcheck // users still write it
		*list = slices.DeleteFunc(*list, func(patch types.Patch) bool { return changesOthers(patch.Path) })
	}
	k.Replacements = slices.DeleteFunc(k.Replacements, func(r types.ReplacementField) bool { return changesOthers(r.Path) })
	if changesOthers(k.OpenAPI["path"]) {
		k.OpenAPI = nil
	}
	loadsRemote := func(args types.GeneratorArgs) bool {
		return slices.ContainsFunc(slices.Concat(args.FileSources, args.EnvSources), func(source string) bool {
			key, file, named := strings.Cut(source, "=")
			return b.dropRemote(name, key, false) || named && b.dropRemote(name, file, false)
		})
	}
	k.ConfigMapGenerator = slices.DeleteFunc(k.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return loadsRemote(g.GeneratorArgs) })
	k.SecretGenerator = slices.DeleteFunc(k.SecretGenerator, func(g types.SecretArgs) bool {
		return loadsRemote(g.GeneratorArgs)
	})
	moveJSONPatches(k)
	if b.tolerant {
		k.Patches = b.withTargets(k.Patches, path.Dir(name))
	}
	return nil
}

// modernize replaces deprecated fields by their equals: kustomize prints a warning for each.
//
//nolint:staticcheck // it exists to read deprecated fields
func modernize(k *types.Kustomization) {
	var patches []types.Patch
	for _, patch := range k.PatchesStrategicMerge {
		if strings.ContainsAny(string(patch), "\n{") {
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
		transformers = append(transformers, canonical(map[string]any{
			"apiVersion": "builtin", "kind": "PatchJson6902Transformer", "metadata": map[string]string{"name": fmt.Sprint("patch-", i)},
			"target": patch.Target, "path": patch.Path, "jsonOp": patch.Patch,
		})+"\n")
	}
	k.Transformers, k.PatchesJson6902 = append(transformers, k.Transformers...), nil
}

func (b *build) dropRemote(name, entry string, changesOthers bool) bool {
	if _, isFile := b.tree.files[path.Join(path.Dir(name), entry)]; strings.Contains(entry, "\n") ||
		!remote.MatchString(entry) || isFile && !strings.Contains(entry, "://") {
		return false
	}
	shown := userinfo.ReplaceAllString(entry, "$1") // both may hold a token
	f := Finding{
		Code: finding.RemoteBase, Severity: finding.Warning, Object: finding.Object{Kind: "File", Name: b.shown(name)},
		Message: fmt.Sprintf("%s is remote and is not read, so what it holds is missing here. Copy it into the repository to include it.", shown),
	}
	if changesOthers {
		f.Message = fmt.Sprintf("%s is remote and is not read, and it may change the objects beside it. Copy it into the repository. Automated sync is off.", shown)
		b.incomplete = append(b.incomplete, f)
	}
	b.findings = append(b.findings, f)
	return true
}

func (b *build) dropBroken(name, entry string) bool {
	target := path.Join(path.Dir(name), entry)
	f, isFile := b.tree.files[target]
	switch {
	case path.IsAbs(entry) || !b.tree.has(target):
		b.findings = append(b.findings, fileFinding(finding.Error, b.shown(name),
			"The resource %s is not in the repository, so Flux cannot build this. The rest was read.", entry))
		return true
	case isFile:
		if err := checkResource(f); err != nil {
			b.findings = append(b.findings, fileFinding(finding.Error, f.shown, "Flux cannot build this file, so it is passed over: %v.", err))
			return true
		}
	}
	return false
}

// withTargets names the target of each patch. Such a patch may match nothing; one without fails the build.
func (b *build) withTargets(patches []types.Patch, dir string) []types.Patch {
	var targeted []types.Patch
	for _, patch := range patches {
		text := patch.Patch
		if f, ok := b.tree.files[path.Join(dir, patch.Path)]; ok {
			text, _ = f.read() // kustomize reports that failure
		}
		if patch.Target != nil || text == "" {
			targeted = append(targeted, patch)
			continue
		}
		for _, chunk := range yamlstream.Split(text) {
			documents, err := chunk.Decode()
			if err != nil {
				targeted = append(targeted, types.Patch{Patch: chunk.Text})
			}
			for _, document := range documents {
				literal := func(keys ...string) string { return regexp.QuoteMeta(jsontree.Get[string](document.Value, keys...)) }
				if document.Value != nil {
					targeted = append(targeted, types.Patch{Patch: chunk.Text, Target: &types.Selector{ResId: resid.ResId{
						Gvk: resid.Gvk{Kind: literal("kind")}, Name: literal("metadata", "name"), Namespace: literal("metadata", "namespace"),
					}}})
				}
			}
		}
	}
	return targeted
}
