package builder

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// confine takes out of a kustomization whatever would make kustomize leave the
// tree, and the resources that would fail the whole build, and reports each.
func (b *Build) confine(k *types.Kustomization, name string) {
	kustomize.Modernize(k)
	k.Resources = slices.DeleteFunc(k.Resources, func(entry string) bool {
		return !b.isFetched(entry) && (b.dropRemote(name, entry, false) || b.dropBroken(name, entry))
	})
	b.noteRepeats(name, k.Resources)
	changesOthers := func(entry string) bool { return b.dropRemote(name, entry, true) }
	plugins := []*[]string{&k.Components, &k.Crds, &k.Configurations, &k.Generators, &k.Transformers, &k.Validators}
	for _, list := range plugins {
		*list = slices.DeleteFunc(*list, func(entry string) bool { return !b.isFetched(entry) && changesOthers(entry) })
	}
	for _, list := range []*[]types.Patch{&k.Patches, &k.PatchesJson6902} { //nolint:staticcheck // users still write it
		*list = slices.DeleteFunc(*list, func(patch types.Patch) bool { return changesOthers(patch.Path) })
	}
	k.Replacements = slices.DeleteFunc(k.Replacements, func(r types.ReplacementField) bool {
		return changesOthers(r.Path)
	})
	if changesOthers(k.OpenAPI["path"]) {
		k.OpenAPI = nil
	}
	loadsRemote := func(args types.GeneratorArgs) bool {
		return slices.ContainsFunc(slices.Concat(args.FileSources, args.EnvSources), func(source string) bool {
			key, file, named := strings.Cut(source, "=")
			return b.dropRemote(name, key, false) || named && b.dropRemote(name, file, false)
		})
	}
	k.ConfigMapGenerator = slices.DeleteFunc(k.ConfigMapGenerator, func(g types.ConfigMapArgs) bool {
		return loadsRemote(g.GeneratorArgs)
	})
	k.SecretGenerator = slices.DeleteFunc(k.SecretGenerator, func(g types.SecretArgs) bool {
		return loadsRemote(g.GeneratorArgs)
	})
	if b.tolerant {
		k.Patches = b.withTargets(k.Patches, path.Dir(name))
	}
}

// isFetched reports whether an entry is remote, and can be had.
func (b *Build) isFetched(entry string) bool {
	if b.host.Fetch == nil || !kustomize.IsRemote(entry, false) {
		return false
	}
	_, err := b.host.Fetch(kustomize.ParseRemote(entry, true))
	return err == nil
}

// dropRemote reports whether an entry of a kustomization file has to be left out because it is remote.
func (b *Build) dropRemote(name, entry string, changesOthers bool) bool {
	_, isFile := b.tree.Files[path.Join(path.Dir(name), entry)]
	if !kustomize.IsRemote(entry, isFile) {
		return false
	}
	shown, at := kustomize.WithoutTokens(entry), report.File(b.shown(name), 0)
	if !changesOthers {
		b.Findings.Warn(finding.RemoteBase, at,
			"%s is remote and was not fetched, so what it holds is missing here. "+
				"Copy it into the repository to include it.", shown)
		return true
	}
	for _, list := range []*report.List{&b.Findings, &b.Doubts} {
		list.Hold(finding.RemoteBase, at,
			"%s is remote and was not fetched, and it may change the objects beside it. Copy it into the repository.",
			shown)
	}
	return true
}

// dropBroken reports whether a resource has to be left out because it would fail the whole build.
func (b *Build) dropBroken(name, entry string) bool {
	target := path.Join(path.Dir(name), entry)
	if path.IsAbs(entry) || !b.tree.Has(target) {
		b.Findings.Fail(finding.InvalidInput, report.File(b.shown(name), 0),
			"The resource %s is not in the repository, so Flux cannot build this. The rest was read.", entry)
		return true
	}
	f, isFile := b.tree.Files[target]
	if !isFile {
		return false
	}
	if _, err := f.Outline(); err != nil {
		b.Findings.Fail(finding.InvalidInput, report.File(f.Shown, yamlstream.LineOf(err)),
			"Flux cannot build this file: %v.", err)
		return true
	}
	if listing, exists := b.tree.Files[name]; exists {
		b.ListedIn[f.Shown] = listing.Shown
	}
	return false
}

// withTargets names the target of each patch. Such a patch may match nothing; one without fails the build.
func (b *Build) withTargets(patches []types.Patch, dir string) []types.Patch {
	var targeted []types.Patch
	for _, patch := range patches {
		text := patch.Patch
		if f, ok := b.tree.Files[path.Join(dir, patch.Path)]; ok {
			text, _ = f.Read() // kustomize reports that failure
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
				if document.Value != nil {
					targeted = append(targeted, types.Patch{Patch: chunk.Text, Target: targetOf(document.Value)})
				}
			}
		}
	}
	return targeted
}

// targetOf returns the selector for the one object that a strategic merge patch names.
func targetOf(patch any) *types.Selector {
	literal := func(keys ...string) string { return regexp.QuoteMeta(jsontree.Get[string](patch, keys...)) }
	return &types.Selector{
		Kind:      literal("kind"),
		Name:      literal("metadata", "name"),
		Namespace: literal("metadata", "namespace")}
}
