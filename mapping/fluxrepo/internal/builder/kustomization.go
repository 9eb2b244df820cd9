package builder

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// KustomizationIn returns the path of a directory's kustomization file, or "" if it has none.
func KustomizationIn(tree *source.Tree, dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, found := tree.Files[path.Join(dir, name)]; found {
			return path.Join(dir, name)
		}
	}
	return ""
}

// kustomizationFile returns a kustomization as Flux would hand it to kustomize, less what cannot be had.
func (b *Build) kustomizationFile(name string) ([]byte, error) {
	var k types.Kustomization
	if f, exists := b.tree.Files[name]; exists {
		text, err := f.Read()
		if err == nil {
			err = yamlstream.CheckAliases(text)
		}
		if err != nil {
			return nil, err
		}
		// Flux rewrites the top file, and so forgives unknown fields there alone.
		if name == b.topFile {
			err = yaml.Unmarshal([]byte(text), &k)
		} else {
			err = k.Unmarshal([]byte(text))
		}
		if err != nil {
			return nil, kustomize.WithoutContent(err)
		}
	} else {
		k.Resources = b.scan(path.Dir(name))
		b.Scanned = slices.Clone(k.Resources)
	}
	k.FixKustomization()
	if name == b.topFile {
		if err := b.applySpec(&k); err != nil {
			return nil, err
		}
	}
	b.confine(&k, name)
	b.noteDecrypted(&k, path.Dir(name))
	// With this field, a kustomization whose resources have all gone is still not empty.
	k.BuildMetadata = []string{types.OriginAnnotations}
	return yaml.Marshal(k)
}

// scan lists what Flux puts into a missing kustomization file: the YAML files, and the directories that have their own.
func (b *Build) scan(dir string) []string {
	var resources []string
	for _, name := range b.tree.Under(dir) {
		relative := strings.TrimPrefix(name, dir+"/")
		found := ""
		if ext := path.Ext(name); ext == ".yaml" || ext == ".yml" {
			found = relative
		}
		for folder := path.Dir(relative); folder != "."; folder = path.Dir(folder) {
			if KustomizationIn(b.tree, path.Join(dir, folder)) != "" {
				found = folder
			}
		}
		if found != "" {
			resources = append(resources, "./"+found)
		}
	}
	return slices.Compact(resources)
}

func (b *Build) applySpec(k *types.Kustomization) error {
	k.Namespace = cmp.Or(b.spec.TargetNamespace, k.Namespace)
	k.NamePrefix = cmp.Or(b.spec.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(b.spec.NameSuffix, k.NameSuffix)
	// Flux's patches and images have the JSON form of kustomize's.
	var added types.Kustomization
	data, err := json.Marshal(map[string]any{"patches": b.spec.Patches, "images": b.spec.Images})
	if err == nil {
		err = json.Unmarshal(data, &added)
	}
	k.Patches = append(k.Patches, added.Patches...)
	for _, image := range added.Images {
		k.Images = withImage(k.Images, image)
	}
	for _, component := range b.spec.Components {
		if !b.spec.IgnoreMissingComponents || b.tree.Has(path.Join(path.Dir(b.topFile), component)) {
			k.Components = append(k.Components, component)
		}
	}
	return err
}

// withImage merges an image into the entry of its name, as Flux does. A tag and a digest go together.
func withImage(images []types.Image, image types.Image) []types.Image {
	i := slices.IndexFunc(images, func(other types.Image) bool { return other.Name == image.Name })
	if i < 0 {
		return append(images, image)
	}
	images[i].NewName = cmp.Or(image.NewName, images[i].NewName)
	if image.NewTag != "" || image.Digest != "" {
		images[i].NewTag, images[i].Digest = image.NewTag, image.Digest
	}
	return images
}
