package cutover

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

// Finding is something to know or fix; see [mapping.Finding].
type Finding = finding.Finding

// Applications returns the Applications in a folder that [Migration.Write] wrote, if it exists.
// Add them to [mapping.Input].Applications, so that another conversion keeps their names.
func Applications(ctx context.Context, dir string) ([]*unstructured.Unstructured, error) {
	set, err := fluxrepo.Read(ctx, []string{dir}, fluxrepo.Options{})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case finding.HasError(set.Findings):
		return nil, fmt.Errorf("the names of the Applications in %s are unknown: %s", dir, set.Findings[0])
	}
	return set.Input().Applications, nil
}

// Write writes one file for each object, the wrappers, a kustomization and
// PLAN.md. Each file is replaced atomically, and the same migration gives the
// same bytes. It deletes nothing, and overwrites only files that are as it wrote them,
// and no Application's rules with none; the findings name the files that it kept.
func (m Migration) Write(ctx context.Context, dir string) ([]Finding, error) {
	files, err := m.files()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil { //nolint:gosec // a folder for Git
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	w := writer{root: root}
	if m.Source != nil && m.Source.Applies(dir) {
		w.findings = append(w.findings, Finding{
			Code: finding.AppliedByFlux, Severity: finding.Error, Object: finding.Object{Kind: "Folder", Name: dir},
			Message: "Flux applies what is in this folder, so a push would create the Applications beside the running releases. Move it before you commit.",
		})
	}
	if files["kustomization.yaml"], err = w.kustomization(files); err != nil {
		return nil, err
	}
	for _, release := range m.converted() {
		w.keepRules(release, files)
	}
	for _, name := range jsontree.Keys(files) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := w.write(name, files[name]); err != nil {
			return nil, fmt.Errorf("writing %s: %w", path.Join(dir, name), err)
		}
	}
	return finding.Sorted(w.findings), nil
}

type writer struct {
	root     *os.Root
	findings []Finding
}

func (w *writer) keep(severity finding.Severity, name, message string) {
	w.findings = append(w.findings, Finding{
		Code: finding.FileKept, Severity: severity, Object: finding.Object{Kind: "File", Name: path.Join(w.root.Name(), name)}, Message: message,
	})
}

// kustomization lists the files of earlier runs too: to drop an Application from it could delete its workloads.
func (w *writer) kustomization(files map[string][]byte) ([]byte, error) {
	names := jsontree.Keys(files)
	for _, folder := range []string{repositoriesFolder, mapping.ApplicationsFolder} {
		present, err := fs.Glob(w.root.FS(), folder+"/*.yaml")
		if err != nil {
			return nil, err
		}
		for _, name := range present {
			if content, err := w.root.ReadFile(name); err == nil && files[name] == nil && stamp.Match(content) {
				names = append(names, name)
				w.keep(finding.Warning, name, "This run has no such object, so the file stays as it was. Delete it if its release has gone for good.")
			}
		}
	}
	k := types.Kustomization{TypeMeta: types.TypeMeta{APIVersion: types.KustomizationVersion, Kind: types.KustomizationKind}, Resources: []string{}}
	for _, name := range slices.Sorted(slices.Values(names)) {
		// Under a root it is the root that creates the Applications, wave by wave.
		if folder := path.Dir(name); name == rootFile || folder == repositoriesFolder && path.Ext(name) == ".yaml" || folder == mapping.ApplicationsFolder && files[rootFile] == nil {
			k.Resources = append(k.Resources, name)
		}
	}
	return yamlstream.Marshal(k)
}

// keepRules takes a release that was not rendered out of files, if an earlier run
// found rules for it: without them, its next sync would replace its passwords.
func (w *writer) keepRules(release *mapping.Release, files map[string][]byte) {
	if isRendered(release) {
		return
	}
	name := path.Join(mapping.ApplicationsFolder, release.Application.Name+".yaml")
	var present argov1.Application
	if content, err := w.root.ReadFile(name); err != nil || yaml.Unmarshal(content, &present) != nil ||
		len(present.Spec.IgnoreDifferences) <= len(release.Application.Spec.IgnoreDifferences) {
		return
	}
	w.keep(finding.Error, name, "The file has ignore rules and this run, for want of a render, has not, so it stays as it was. Convert again with the chart.")
	delete(files, name)
	for name := range release.Files {
		delete(files, name)
	}
}

// stamp matches the first line of our files, which has the checksum of the rest.
var stamp = regexp.MustCompile(`^(?:#|<!--) Written by argobridge \(([0-9a-f]{16})\).*\n`)

func checksum(body []byte) string {
	// Git may change line endings on checkout.
	sum := sha256.Sum256(bytes.ReplaceAll(body, []byte("\r\n"), []byte("\n")))
	return fmt.Sprintf("%x", sum[:8])
}

func stamped(name string, body []byte) []byte {
	line := "Written by argobridge (" + checksum(body) + "). Once edited, it is no longer updated."
	if strings.HasSuffix(name, ".md") {
		return append([]byte("<!-- "+line+" -->\n"), body...)
	}
	return append([]byte("# "+line+"\n"), body...)
}

func (w *writer) write(name string, body []byte) error {
	content := stamped(name, body)
	present, err := w.root.ReadFile(name)
	switch first := stamp.FindSubmatch(present); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case bytes.Equal(present, content):
		return nil
	case first == nil:
		w.keep(finding.Error, name, "The file is not argobridge's, so it was not overwritten and the output is incomplete. Move it, or choose another folder.")
		return nil
	case string(first[1]) != checksum(present[len(first[0]):]):
		severity := finding.Warning
		if string(first[1]) != checksum(body) {
			severity = finding.Error // it also misses a change
		}
		w.keep(severity, name, "The file was edited, so it was not overwritten. Undo the edit to have it updated.")
		return nil
	}
	if err := w.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if path.Dir(name) == repositoriesFolder {
		mode = 0o600 // it may hold credentials
	}
	temporary := path.Join(path.Dir(name), "."+rand.Text()+".tmp")
	if err = w.root.WriteFile(temporary, content, mode); err == nil {
		err = w.root.Rename(temporary, name)
	}
	if err != nil {
		_ = w.root.Remove(temporary) // the first error is the one to report
	}
	return err
}
