package kustomize

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"
)

// Kustomize's loader downloads or clones whatever path looks remote to it, and krusty lets no caller replace that
// loader. But each path that it gets comes from a kustomization file, or from the configuration of a plugin that such
// a file names. So the sandbox hands a kustomization over only once each of those paths,
// decoded as kustomize decodes it, is sure to be local.

// confine changes a kustomization such that kustomize stays within the files.
func (s *sandbox) confine(name string, k *types.Kustomization) (err error) {
	if err := checkLocal(filesOf(k)); err != nil {
		return err
	}
	for _, entries := range [][]string{k.Resources, k.Components} {
		for i, entry := range entries {
			entries[i] = anchored(entry)
		}
	}
	for _, plugins := range []*[]string{&k.Generators, &k.Transformers, &k.Validators} {
		if *plugins, err = s.inlinePlugins(name, *plugins); err != nil {
			return err
		}
	}
	return nil
}

// anchored spells the path of a file or a directory so that it cannot be taken for a URL or a Git repository.
// Each of those has a colon or an at sign, or starts with github.com.
func anchored(entry string) string {
	mayBeRemote := strings.ContainsAny(entry, ":@") || strings.HasPrefix(strings.ToLower(entry), "github.com")
	if !mayBeRemote || strings.HasPrefix(entry, ".") || path.IsAbs(entry) {
		return entry
	}
	return "./" + entry
}

// checkLocal returns an error if kustomize would download one of the files. The test is that of its loader.
func checkLocal(files []string) error {
	for _, file := range files {
		if parsed, err := url.Parse(file); err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") {
			return fmt.Errorf("%w: %s is remote", ErrNeedsMore, WithoutTokens(file))
		}
	}
	return nil
}

// inlinePlugins returns a kustomization's list of plugins with each configuration spelled out, so that
// the ones which are checked are the ones that run. A directory can put a URL together by its patches.
func (s *sandbox) inlinePlugins(name string, entries []string) ([]string, error) {
	var inline, paths []string
	var configs []*resource.Resource
	for _, entry := range entries {
		// Kustomize takes an entry for a path if it does not parse.
		if parsed, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes([]byte(entry)); err == nil {
			inline, configs = append(inline, entry), append(configs, parsed...)
		} else {
			paths = append(paths, anchored(entry))
		}
	}
	built, err := s.buildPlugins(name, paths)
	if err != nil {
		return nil, err
	}
	for _, config := range built {
		text, err := config.AsYAML()
		if err != nil {
			return nil, err
		}
		inline = append(inline, string(text))
	}
	for _, config := range slices.Concat(configs, built) {
		if err := checkPlugin(config); err != nil {
			return nil, err
		}
	}
	return inline, nil
}

// buildPlugins gathers configurations as kustomize does: as if they were the only resources of the kustomization.
func (s *sandbox) buildPlugins(name string, paths []string) ([]*resource.Resource, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// A build leaves out what is marked as local configuration, which a plugin's often is.
	keepAll := map[string]string{konfig.IgnoredByKustomizeAnnotation: "false"}
	standIn, err := yaml.Marshal(types.Kustomization{Resources: paths, CommonAnnotations: keepAll})
	if err != nil {
		return nil, err
	}
	s.served[name] = standIn
	defer delete(s.served, name)
	built, err := s.run(path.Dir(name))
	if err != nil {
		return nil, err
	}
	return built.Resources(), nil
}

// checkPlugin decodes the fields through which a built-in plugin loads files. No other plugin runs.
func checkPlugin(config *resource.Resource) error {
	var loads struct {
		types.KvPairSources
		Path           string
		Paths          []string
		TargetFilePath string
		Replacements   []struct{ Path string }
	}
	text, err := config.AsYAML()
	if err != nil || config.GetGvk().Version == konfig.BuiltinPluginApiVersion && yaml.Unmarshal(text, &loads) != nil {
		return errors.New("the configuration of a plugin has a field of the wrong type")
	}
	files := slices.Concat(sourcesOf(loads.KvPairSources), loads.Paths, []string{loads.Path, loads.TargetFilePath})
	for _, replacement := range loads.Replacements {
		files = append(files, replacement.Path)
	}
	return checkLocal(files)
}
