package fluxrepo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/kustomize"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
)

// buildSpec is a Flux Kustomization's spec, with a field that the API types lack.
type buildSpec struct {
	kustomizev1.KustomizationSpec
	IgnoreMissingComponents bool `json:"ignoreMissingComponents"`
}

// build is one run of kustomize for a Flux Kustomization.
type build struct {
	tree      *tree
	spec      buildSpec
	cancelled func() error
	// topFile is the kustomization file in spec.path, which need not exist.
	topFile string
	// tolerant lets patches miss, after the resources that they are for were left out.
	tolerant bool

	objects []builtObject
	// findings are about what was left out; incomplete has those that may have changed the other objects.
	findings, incomplete []Finding
	failure              error
}

type builtObject struct {
	yamlstream.Document
	file string
}

func (b *build) run() {
	dir := clean(b.spec.Path)
	if !b.tree.folders[dir] {
		b.failure = fmt.Errorf("its source has no folder %s", dir)
		return
	}
	b.topFile = b.kustomizationIn(dir)
	if b.topFile == "" {
		b.topFile = path.Join(dir, konfig.DefaultKustomizationFileName())
	}
	files := buildFS{FileSystem: filesys.MakeFsInMemory(), build: b}
	resources, err := kustomize.Build(files, path.Join(mount, dir))
	if err != nil && len(b.findings) > 0 {
		b.tolerant = true
		resources, err = kustomize.Build(files, path.Join(mount, dir))
	}
	if err != nil {
		if b.failure == nil {
			b.failure = withoutContent(err)
		}
		return
	}
	b.failure = nil
	for _, r := range resources.Resources() {
		if err := b.addObject(dir, r); err != nil {
			b.findings = append(b.findings, fileFinding(finding.Error, b.shown(b.topFile), "%s %s is passed over: %v.", r.GetKind(), r.GetName(), err))
		}
	}
}

func (b *build) addObject(dir string, r *resource.Resource) error {
	name := b.topFile
	if origin, err := r.GetOrigin(); err == nil && origin != nil {
		name = path.Join(dir, origin.Path+origin.ConfiguredIn) // a generated object has only the latter
	}
	if err := r.SetOrigin(nil); err != nil {
		return err
	}
	document, err := yamlstream.FromNode(r.YNode())
	if err != nil {
		return err
	}
	for i := range document.Ambiguous {
		document.Ambiguous[i].Line = 0 // of some patch or file: kustomize does not say which
	}
	b.objects = append(b.objects, builtObject{Document: document, file: b.shown(name)})
	return nil
}

func (b *build) shown(name string) string {
	if f, ok := b.tree.files[name]; ok {
		return f.shown
	}
	return path.Dir(name)
}

func withoutContent(err error) error {
	return kustomize.WithoutContent(errors.New(strings.ReplaceAll(err.Error(), mount+"/", "")))
}

func (b *build) kustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, ok := b.tree.files[path.Join(dir, name)]; ok {
			return path.Join(dir, name)
		}
	}
	return ""
}

// kustomizationFile returns a kustomization as Flux would hand it to kustomize, less what cannot be had.
func (b *build) kustomizationFile(name string) ([]byte, error) {
	var k types.Kustomization
	if f, exists := b.tree.files[name]; exists {
		text, err := f.read()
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
			return nil, withoutContent(err)
		}
	} else {
		k.Resources = b.scan(path.Dir(name))
	}
	k.FixKustomization()
	if name == b.topFile {
		if err := b.applySpec(&k); err != nil {
			return nil, err
		}
	}
	if err := b.confine(&k, name); err != nil {
		return nil, err
	}
	// With this field, a kustomization whose resources have all gone is still not empty.
	k.BuildMetadata = []string{types.OriginAnnotations}
	return yaml.Marshal(k)
}

// scan lists what Flux puts into a missing kustomization file: the YAML files, and the folders that have their own.
func (b *build) scan(dir string) []string {
	var resources []string
	for _, name := range b.tree.under(dir) {
		relative := strings.TrimPrefix(name, dir+"/")
		found := ""
		if ext := path.Ext(name); ext == ".yaml" || ext == ".yml" {
			found = relative
		}
		for folder := path.Dir(relative); folder != "."; folder = path.Dir(folder) {
			if b.kustomizationIn(path.Join(dir, folder)) != "" {
				found = folder
			}
		}
		if found != "" {
			resources = append(resources, "./"+found)
		}
	}
	return slices.Compact(resources)
}

func (b *build) applySpec(k *types.Kustomization) error {
	for _, field := range []struct {
		into  *string
		value string
	}{{&k.Namespace, b.spec.TargetNamespace}, {&k.NamePrefix, b.spec.NamePrefix}, {&k.NameSuffix, b.spec.NameSuffix}} {
		if field.value != "" {
			*field.into = field.value
		}
	}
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
		if !b.spec.IgnoreMissingComponents || b.tree.has(path.Join(path.Dir(b.topFile), component)) {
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
	if images[i].NewName = cmp.Or(image.NewName, images[i].NewName); image.NewTag+image.Digest != "" {
		images[i].NewTag, images[i].Digest = image.NewTag, image.Digest
	}
	return images
}

// checkResource says why kustomize would refuse a file of resources, or returns nil.
func checkResource(f file) error {
	text, err := f.read()
	if err != nil {
		return errors.New("it cannot be read, or is a link that leads out of the repository")
	}
	for _, chunk := range yamlstream.Split(text) {
		documents, err := chunk.Decode()
		if err != nil {
			return err
		}
		for _, document := range documents {
			kind := jsontree.Get[string](document.Value, "kind")
			named := jsontree.Get[any](document.Value, "metadata", "name") != nil || strings.HasSuffix(kind, "List")
			if content, isMap := document.Value.(map[string]any); document.Value != nil && (!isMap || len(content) > 0 && (kind == "" || !named)) {
				return fmt.Errorf("line %d: the document has no kind or no name", chunk.Line)
			}
		}
	}
	return nil
}
