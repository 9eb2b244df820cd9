// Package builder builds one Flux Kustomization as kustomize-controller does, up to the substitution of variables.
//
// It differs from Flux on purpose in two ways. It leaves out a remote base
// that cannot be fetched. And where Flux would fail as a whole for
// one broken file, it builds the rest. Both give findings. A test holds the
// result against Flux's own builder, which needs a directory that it may write to.
package builder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// Spec is a Flux Kustomization's spec, with targets in its ignore rules that can be matched against objects.
type Spec struct {
	kustomizev1.KustomizationSpec
	Ignore []IgnoreRule `json:"ignore"`
}

// IgnoreRule names fields that Flux leaves as they are in the cluster. An empty target selects every object.
type IgnoreRule struct {
	Paths  []string          `json:"paths"`
	Target manifest.Selector `json:"target"`
}

// Build is one run of kustomize.
type Build struct {
	Objects []Object
	// Findings are about what was left out. Doubts has those of them that may have changed the other objects.
	Findings, Doubts report.List
	// Failure is why there are no objects. It quotes no content.
	Failure error
	// ListedIn has, for each file that is a resource, the kustomization file that names it.
	// Both are as the user sees them.
	ListedIn map[string]string
	// Kustomizations are the kustomization files that were read, as the user sees them.
	Kustomizations map[string]bool
	// Scanned are the resources that Flux has found in a directory without a kustomization file.
	Scanned []string
	// OtherTexts are the files that were read and are no resources: kustomization files, and the inputs of patches and generators.
	OtherTexts []string

	// HasEncryptedInput is set if a generator or a patch has read a file of SOPS, and HasDecryptedPatch if a patch has got it in plain.
	HasEncryptedInput, HasDecryptedPatch bool

	tree *source.Tree
	spec Spec
	host Host
	// decrypted has, for each file that Flux decrypts before the build, a name that gives its format. That is "" for a patch.
	decrypted map[string]string
	// topFile is the kustomization file in spec.path, which need not exist.
	topFile string
	// repeats has, for a file, the documents that a file before it in its kustomization has too.
	repeats map[string][]source.Fingerprint
	// tolerant lets patches miss, after the resources that they are for were left out.
	tolerant bool
	// read has the files that kustomize has asked for, until they turn out to be resources.
	read map[string]bool
}

// Object is one object of a build.
type Object struct {
	yamlstream.Document
	// File is the file that declares it, or the kustomization file that generates it, as the user sees it.
	File string
	// Declaration is nil if the object is generated, or if its document in File cannot be told from another.
	Declaration *source.Declaration
	// Alone is set if File declares nothing else.
	Alone bool
	// Texts are the document that declares the object, and then the patches that name it.
	Texts []string
}

// Fetch returns the files of a remote base.
type Fetch = func(kustomize.Remote) (fs.FS, error)

// Decrypt returns a file without the encryption of SOPS. The name gives its format.
type Decrypt = func(name string, content []byte) ([]byte, error)

// Host is what a build asks of its caller. Fetch and Decrypt may be nil. The build gives up once Cancelled returns an error.
type Host struct {
	Fetch     Fetch
	Decrypt   Decrypt
	Cancelled func() error
}

// Run builds a Kustomization from the files of its source.
func Run(tree *source.Tree, spec Spec, host Host) *Build {
	b := &Build{
		repeats: map[string][]source.Fingerprint{}, read: map[string]bool{}, decrypted: map[string]string{},
		tree: tree, spec: spec, host: host, ListedIn: map[string]string{}, Kustomizations: map[string]bool{},
	}
	dir := source.Clean(spec.Path)
	if !tree.Folders[dir] {
		b.Failure = fmt.Errorf("its source has no directory %s", dir)
		return b
	}
	b.topFile = KustomizationIn(tree, dir)
	if b.topFile == "" {
		b.topFile = path.Join(dir, konfig.DefaultKustomizationFileName())
	}

	folder := kustomize.Folder{Files: buildFS{b}, Dir: dir, Fetch: host.Fetch}
	resources, err := folder.Resources()
	if err != nil && len(b.Findings) > 0 {
		b.tolerant = true
		resources, err = folder.Resources()
	}
	if b.Failure = err; err != nil {
		return b
	}
	for _, r := range resources.Resources() {
		if err := b.addObject(dir, r); err != nil {
			b.Findings.Fail(finding.InvalidInput, report.File(b.shown(b.topFile), 0),
				"%s %s is skipped: %v.", r.GetKind(), r.GetName(), err)
		}
	}
	b.gatherTexts()
	return b
}

func (b *Build) addObject(dir string, r *resource.Resource) error {
	name, generated := b.topFile, true
	if origin, err := r.GetOrigin(); err == nil && origin != nil {
		// A generated object has ConfiguredIn, and any other has Path.
		name, generated = path.Join(dir, origin.Path+origin.ConfiguredIn), origin.Path == ""
	}
	if !b.tree.Has(name) {
		// What comes from a remote base has no file here that could be edited, like what is generated.
		name, generated = b.topFile, true
	}
	if err := r.SetOrigin(nil); err != nil {
		return err
	}
	if err := refold(r.YNode()); err != nil {
		return err
	}
	document, err := yamlstream.FromNode(r.YNode())
	if err != nil {
		return err
	}
	for i := range document.Ambiguous {
		// The line is that of some patch or file, and kustomize does not say which.
		document.Ambiguous[i].Line = 0
	}
	if err := spellDates(document.Ambiguous, r); err != nil {
		return err
	}
	object := Object{Document: document, File: b.shown(name)}
	if f, found := b.tree.Files[name]; found && !generated {
		delete(b.read, name)
		if outline, err := f.Outline(); err == nil {
			object.Declaration = outline.Find(r.GetKind(), r.GetNamespace(), r.GetName())
			object.Alone = len(outline.Declarations) == 1
		}
	}
	if object.Declaration != nil {
		object.Lines = object.Declaration.Lines
	}
	b.Objects = append(b.Objects, object)
	return nil
}

// refold gives each folded text the value that it has once kustomize has written it.
// Its writer adds a blank line before a line that is indented further, and Flux applies that.
func refold(node *kyaml.Node) error {
	for _, child := range node.Content {
		if err := refold(child); err != nil {
			return err
		}
	}
	if node.Style&kyaml.FoldedStyle == 0 {
		return nil
	}
	holder := kyaml.NewRNode(&kyaml.Node{Kind: kyaml.SequenceNode, Content: []*kyaml.Node{node}})
	var written []string
	data, err := holder.MarshalJSON()
	if err != nil || json.Unmarshal(data, &written) != nil {
		return errors.New("it cannot be written as JSON")
	}
	node.Value, node.Style = written[0], kyaml.DoubleQuotedStyle
	return nil
}

// spellDates asks kustomize how it passes each date on, which also depends on the YAML around the date.
func spellDates(scalars []yamlstream.Scalar, r *resource.Resource) error {
	var content any
	for i, scalar := range scalars {
		if scalar.Time == "" {
			continue
		}
		if content == nil {
			data, err := r.MarshalJSON()
			if err != nil || json.Unmarshal(data, &content) != nil {
				return errors.New("it cannot be written as JSON")
			}
		}
		scalars[i].Time = jsontree.Get[string](content, jsontree.Split(scalar.Pointer)...)
	}
	return nil
}

// shown returns a file's name for the user, or its directory's if the file is one that Flux would make up.
func (b *Build) shown(name string) string {
	if f, found := b.tree.Files[name]; found {
		return f.Shown
	}
	return path.Dir(name)
}
