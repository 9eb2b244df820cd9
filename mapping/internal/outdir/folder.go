package outdir

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// Folder is an output directory that is open.
type Folder struct {
	Root *os.Root
}

// Entry is one release in a directory.
type Entry struct {
	// Object is the Flux object.
	Object finding.Object
	// Application is as its file has it now, with any edit. It is blank for a Kustomization that has nothing to apply.
	Application *argov1.Application
	// Record is nil if it is missing or unreadable; Problem then says why.
	Record  *Record
	Problem error
}

// Entries returns the Applications that were made from a Flux object, by the name of their file, and then the idle Kustomizations.
// One that cannot be read is an error, since nothing says which release it is.
func (f Folder) Entries() ([]Entry, error) {
	names, err := fs.Glob(f.Root.FS(), ApplicationFile("*"))
	if err != nil {
		return nil, err
	}
	entries, err := f.entriesOnPlugin()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		entry := Entry{Application: &argov1.Application{}}
		if err := ReadYAML(f.Root.FS(), name, entry.Application); err != nil {
			return nil, err
		}
		var linked bool
		if entry.Object, linked = policy.LinkOf(entry.Application); !linked {
			continue
		}
		entry.Record, entry.Problem = ReadRecord(f.Root.FS(), strings.TrimSuffix(path.Base(name), ".yaml"))
		if r := entry.Record; r != nil && (r.Object() != entry.Object || r.Application != entry.Application.Name) {
			entry.Record, entry.Problem = nil, fmt.Errorf("%s is no longer the Application that was written there",
				name)
		}
		entries = append(entries, entry)
	}
	return f.withIdle(entries)
}

func (f Folder) withIdle(entries []Entry) ([]Entry, error) {
	names, _ := fs.Glob(f.Root.FS(), path.Join(path.Dir(RecordFile("any")), "*"+idleSuffix)) // The pattern is valid.
	for _, name := range names {
		record, err := readRecord(f.Root.FS(), name)
		if err != nil {
			return nil, err
		}
		// It may have got something to apply since.
		if !slices.ContainsFunc(entries, func(e Entry) bool { return e.Object == record.Object() }) {
			entries = append(entries, Entry{Object: record.Object(), Application: &argov1.Application{}, Record: record})
		}
	}
	return entries, nil
}

// Repository returns a release's repository Secret, or nil. It prefers the copy that a person has filled.
func (f Folder) Repository(record *Record) (*corev1.Secret, error) {
	if record.Repository == "" {
		return nil, nil
	}
	var secret corev1.Secret
	name := RepositoryFile(record.Repository)
	_, err := f.Root.Stat(name + TemplateSuffix)
	if hasTemplate := err == nil; hasTemplate && !f.IsFilled(name) {
		name += TemplateSuffix
	}
	err = ReadYAML(f.Root.FS(), name, &secret)
	if errors.Is(err, fs.ErrNotExist) {
		// A file with credentials is kept out of Git, so a fresh clone lacks it.
		return nil, nil
	}
	return &secret, err
}

// IsFilled reports whether a repository Secret's file is there, and has its credentials.
func (f Folder) IsFilled(name string) bool {
	var secret corev1.Secret
	return ReadYAML(f.Root.FS(), name, &secret) == nil && repository.HasCredentials(&secret)
}

// Finish notes that a release has left Flux, and gives the Application in its file the powers that it now has.
func (f Folder) Finish(record *Record, powers Powers) error {
	if record.OnPlugin {
		return f.finishOnPlugin(record, powers)
	}
	if err := f.givePowers(ApplicationFile(record.Application), powers); err != nil {
		return err
	}
	finished := *record
	finished.Finished, finished.Adopted = true, powers
	if err := f.WriteRecord(finished); err != nil {
		return err
	}
	return f.automateRoot()
}

// automateRoot lets the root Application, if there is one, sync by itself once every release has left Flux.
// If none of them syncs by itself, the user wants to sync by hand.
func (f Folder) automateRoot() error {
	if _, err := f.Root.Stat(RootFile); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	entries, err := f.Entries()
	if err != nil {
		return err
	}
	isWithFlux := func(e Entry) bool { return e.Record == nil || !e.Record.Finished && !e.Record.IsIdle() }
	isAutomated := func(e Entry) bool { return e.Record.Adopted.Automated != nil }
	if slices.ContainsFunc(entries, isWithFlux) || !slices.ContainsFunc(entries, isAutomated) {
		return nil
	}
	automated := &argov1.SyncPolicyAutomated{}
	if slices.ContainsFunc(entries, func(e Entry) bool { return e.Record.Adopted.Automated.GetPrune() }) {
		automated.Prune = new(true)
	}
	return f.givePowers(RootFile, Powers{Automated: automated})
}

// givePowers gives them to the Application in a file.
func (f Folder) givePowers(name string, powers Powers) error {
	return f.EditApplication(name, powers.GiveTo, "/metadata/finalizers", "/spec/syncPolicy/automated", "/spec/syncPolicy/syncOptions")
}

// EditApplication rewrites a file of ours. In one that was edited, it changes only the fields at some pointers.
func (f Folder) EditApplication(name string, edit func(*argov1.Application), pointers ...string) error {
	var application argov1.Application
	if err := ReadYAML(f.Root.FS(), name, &application); err != nil {
		return err
	}
	edit(&application)
	desired, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&application)
	if err != nil {
		return err
	}
	delete(desired, "status")
	present, err := f.Root.ReadFile(name)
	if err != nil {
		return err
	}
	var content []byte
	if _, intact := ReadStamp(present); intact {
		content, err = yamlstream.Marshal(desired)
		content = Stamped(name, content)
	} else {
		content, err = SetFields(present, desired, pointers...)
	}
	if err != nil || bytes.Equal(content, present) {
		return err
	}
	return Replace(f.Root, name, content)
}

// WriteRecord replaces an Application's.
func (f Folder) WriteRecord(record Record) error {
	body, err := yamlstream.Marshal(record)
	if err != nil {
		return err
	}
	name := RecordFile(record.Application)
	return Replace(f.Root, name, Stamped(name, body))
}

// SetFields gives some fields of a YAML file their desired values or removes them, and keeps its comments and its order.
func SetFields(file []byte, desired map[string]any, pointers ...string) ([]byte, error) {
	text, err := yamlstream.Text(file)
	if err != nil {
		return nil, err
	}
	document, err := kyaml.Parse(text)
	if err != nil {
		return nil, yamlstream.Chunk{Line: 1}.Explain(err)
	}
	for _, pointer := range pointers {
		keys := jsontree.Split(pointer)
		value, wanted := jsontree.Lookup(desired, keys...)
		if !wanted {
			if err := document.PipeE(kyaml.Lookup(keys[:len(keys)-1]...), kyaml.Clear(keys[len(keys)-1])); err != nil {
				return nil, err
			}
			continue
		}
		var node kyaml.Node
		if err := node.Encode(value); err != nil {
			return nil, err
		}
		parent := kyaml.LookupCreate(kyaml.MappingNode, keys[:len(keys)-1]...)
		if err := document.PipeE(parent, kyaml.SetField(keys[len(keys)-1], kyaml.NewRNode(&node))); err != nil {
			return nil, err
		}
	}
	return kyaml.Marshal(document.Document())
}

// CompareMoves orders releases as they move: wave by wave, with those that install Flux itself last.
func CompareMoves(a, b Entry) int {
	isLast := func(e Entry) int {
		if e.Record != nil && e.Record.InstallsFlux {
			return 1
		}
		return 0
	}
	return cmp.Or(
		cmp.Compare(isLast(a), isLast(b)),
		cmp.Compare(argocd.WaveOf(a.Application), argocd.WaveOf(b.Application)),
		cmp.Compare(a.Application.Name, b.Application.Name),
	)
}
