package reposerver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/gobwas/glob"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// skipMark, anywhere in a file, makes Argo CD pass it over.
const skipMark = "+argocd:skip-file-rendering"

// readDirectory reads plain manifests.
func (s *sourceReader) readDirectory() error {
	names, err := s.manifestFiles()
	if err != nil {
		return err
	}
	for _, name := range names {
		objects, err := readManifests(s.Checkout.Files, name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, object := range objects {
			for _, content := range manifest.Flatten(object.Object) {
				s.Objects = append(s.Objects, manifest.New(content, name, s.application.Spec.Destination.Namespace))
			}
		}
	}
	return nil
}

// manifestFiles lists those of a plain directory. Like Argo CD, it follows links to files and not to directories.
func (s *sourceReader) manifestFiles() (names []string, err error) {
	options, dir := cmp.Or(s.Spec.Directory, &argov1.ApplicationSourceDirectory{}), folderOf(s.Spec)
	takesAnyName := options.DisableExtensionFilter && s.Version.AtLeast(3, 6)
	err = fs.WalkDir(s.Checkout.Files, dir, func(name string, entry fs.DirEntry, err error) error {
		isManifest := takesAnyName || slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(name))
		switch relative := strings.TrimPrefix(name, dir+"/"); {
		case err != nil:
			return err
		case entry.IsDir() && name != dir && (!options.Recurse || entry.Name() == ".git"):
			return fs.SkipDir
		case isManifest && !matches(options.Exclude, relative) && (options.Include == "" || matches(options.Include, relative)):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func (s *sourceReader) hasJsonnet() bool {
	names, _ := s.manifestFiles() // The render reports a directory that cannot be read.
	return slices.ContainsFunc(names, isJsonnet)
}

func isJsonnet(name string) bool { return path.Ext(name) == ".jsonnet" }

func matches(pattern, name string) bool {
	compiled, err := glob.Compile(pattern)
	return err == nil && compiled.Match(name)
}

// readManifests decodes as the repo server does. Its errors leave out the decoder's, which can quote a Secret.
func readManifests(files fs.FS, name string) ([]*unstructured.Unstructured, error) {
	if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() {
		return nil, nil // Argo CD skips a link that leads nowhere.
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	text, err := yamlstream.ReadText(file)
	switch {
	case err != nil:
		return nil, err
	case strings.Contains(text, skipMark):
		return nil, nil
	case isJsonnet(name):
		return nil, unsupported("it is Jsonnet")
	case path.Ext(name) == ".json":
		return decodeJSON(text)
	}

	objects, err := decodeYAML(text)
	// Argo CD takes a file without these keys for one of another tool.
	lacks := func(key string) bool { return !strings.Contains(text, key) }
	if err != nil && len(objects) == 0 && slices.ContainsFunc([]string{"apiVersion:", "kind:", "metadata:"}, lacks) {
		return nil, nil
	}
	return objects, err
}

func decodeJSON(text string) ([]*unstructured.Unstructured, error) {
	var object unstructured.Unstructured
	decoder := json.NewDecoder(strings.NewReader(text))
	// Argo CD lets anything pass that fits the manifest of an OCI artifact.
	if decoder.Decode(&object) != nil && json.NewDecoder(strings.NewReader(text)).Decode(&ocispec.Manifest{}) != nil || decoder.More() {
		return nil, errors.New("it is not one JSON object")
	}
	return []*unstructured.Unstructured{&object}, nil
}

// decodeYAML also returns the objects before a document that is none.
func decodeYAML(text string) ([]*unstructured.Unstructured, error) {
	if err := yamlstream.CheckAliases(text); err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096); ; {
		object := &unstructured.Unstructured{}
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			// Our own parser names the line.
			_, syntaxErr := manifest.NewParser("").Parse("", text)
			return objects, cmp.Or(syntaxErr, fmt.Errorf("document %d has no kind", len(objects)+1))
		case object != nil:
			objects = append(objects, object)
		}
	}
}
