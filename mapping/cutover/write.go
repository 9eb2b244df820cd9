package cutover

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/redact"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

const gitignoreFile = outdir.Repositories + "/.gitignore"

// Write writes one file for each object, the wrappers, a kustomization and PLAN.md.
// Each file is replaced atomically, and the same migration gives the same bytes.
// The findings name the files that it kept as they were, and those that hold a secret.
func (m Migration) Write(ctx context.Context, dir string) ([]finding.Finding, error) {
	m = m.decided()
	if _, err := m.Supporting(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil { //nolint:gosec // It is a directory for Git.
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	w := writer{Root: root, kept: map[string]bool{}}
	if m.Source != nil && m.Source.Applies(dir) {
		w.findings.Fail(finding.AppliedByFlux, report.Place{Object: finding.Object{Kind: "Folder", Name: dir}},
			"Flux applies what is in this directory, "+
				"so a push would create the Applications beside the running releases. "+
				"Move it before you commit.")
	}
	if err := w.gather(m); err != nil {
		return nil, err
	}
	for _, name := range jsontree.Keys(w.files) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := w.write(name, w.files[name]); err != nil {
			return nil, fmt.Errorf("writing %s: %w", path.Join(dir, name), err)
		}
	}
	return finding.Sorted(w.findings), nil
}

type writer struct {
	outdir.Folder
	// files are to be written. kept has the files of this run's releases that stay as they are.
	files    fileSet
	kept     map[string]bool
	findings report.List
}

func (w *writer) at(name string) report.Place { return report.File(path.Join(w.Root.Name(), name), 0) }

// gather adds the files of the releases, and then those that depend on all the others.
func (w *writer) gather(m Migration) error {
	if m.plugin != nil {
		return w.gatherForPlugin(m)
	}
	if _, err := w.Root.Stat(outdir.PluginRecordFile); err == nil {
		return errors.New("the output directory is for the plugin; choose another one for plain Applications")
	}
	m, config := w.withFinished(m)
	var err error
	if w.files, err = m.sharedFiles(); err != nil {
		return err
	}
	if len(config) > 0 {
		if err := w.files.addYAML(outdir.ConfigPatchFile, map[string]any{"data": config}); err != nil {
			return err
		}
	}
	recorder, earlier := newRecorder(m), w.earlierApplications()
	moves := recorder.moves()
	for _, move := range moves {
		release, record := move.Release, move.Record
		if !w.mayReplace(release, record.Object(), earlier) {
			w.kept[outdir.ApplicationFile(release.Application.Name)] = true
			continue
		}
		files, err := filesOf(release, record)
		if err != nil {
			return err
		}
		maps.Copy(w.files, files)
		if record.Confidential {
			w.reportSecretValues(files, record)
		}
	}
	var idle []*outdir.Record
	for _, k := range m.Kustomizations {
		if finding.Has(k.Findings, finding.NothingToApply) && !finding.Blocked(k.Findings) {
			idle = append(idle, recorder.recordOfKustomization(k))
			if err := w.files.addYAML(outdir.IdleRecordFile(k.Namespace, k.Name), idle[len(idle)-1]); err != nil {
				return err
			}
		}
	}
	if err := w.addVariables(m); err != nil {
		return err
	}
	if err := w.guardCredentials(m); err != nil {
		return err
	}
	w.reportLogins()
	if err := w.addKustomization(); err != nil {
		return err
	}
	w.files[planFile], err = m.plan(moves, idle, config)
	return err
}

func (w *writer) reportSecretValues(files fileSet, record *outdir.Record) {
	// The value may be part of the source's URL, which the repository Secret has too.
	secret := outdir.RepositoryFile(record.Repository)
	for _, name := range append(jsontree.Keys(files), secret, secret+outdir.TemplateSuffix) {
		// A record has only names.
		if w.files[name] != nil && name != outdir.RecordFile(record.Application) {
			w.findings.Warn(finding.PlaintextSecret, w.at(name),
				"The file may hold a Secret's value as plain text. "+
					"Keep it out of Git, or let the chart read an existing Secret.")
		}
	}
}

// reportLogins names each file that has a URL with a password or a token in it, wherever that came from.
func (w *writer) reportLogins() {
	for name, content := range w.files {
		if redact.Login(string(content)) != "" {
			w.findings.Warn(finding.PlaintextSecret, w.at(name),
				"The file has a URL with credentials in it. Keep it out of Git, or move the credentials to a Secret.")
		}
	}
}

// guardCredentials writes the .gitignore first, and then leaves out each file with credentials that Git would still take.
func (w *writer) guardCredentials(m Migration) error {
	w.keepIgnoring()
	if patterns := w.files[gitignoreFile]; patterns != nil {
		delete(w.files, gitignoreFile)
		if err := w.write(gitignoreFile, patterns); err != nil {
			return fmt.Errorf("writing %s: %w", path.Join(w.Root.Name(), gitignoreFile), err)
		}
	}
	for _, secret := range m.repositories() {
		name := outdir.RepositoryFile(secret.Name)
		if len(repository.MissingKeys(secret)) > 0 {
			name += outdir.TemplateSuffix
		}
		if !repository.HasCredentials(secret) || worktree.Ignored(filepath.Join(w.Root.Name(), name)) {
			continue
		}
		delete(w.files, name)
		w.findings.Fail(finding.PlaintextSecret, w.at(name),
			"The file would hold credentials and Git does not ignore it, so it was not written. "+
				"Add its name to %s, take it out of Git if it is there, and convert again.", gitignoreFile)
	}
	return nil
}

// keepIgnoring keeps the files of earlier runs in the .gitignore, since they still hold their credentials.
func (w *writer) keepIgnoring() {
	present, _ := w.Root.ReadFile(gitignoreFile)
	if _, intact := outdir.ReadStamp(present); !intact {
		return
	}
	_, earlier, _ := strings.Cut(string(present), "\n")
	names := slices.Sorted(strings.FieldsSeq(earlier + " " + string(w.files[gitignoreFile])))
	w.files[gitignoreFile] = []byte(strings.Join(slices.Compact(names), "\n") + "\n")
}

// addKustomization lists the files of earlier runs too: to drop an Application from it could delete its workloads.
func (w *writer) addKustomization() error {
	hasRoot := w.files[outdir.RootFile] != nil
	names := slices.Concat(jsontree.Keys(w.files), w.leftOver())
	resources := []string{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		isRepository := path.Dir(name) == outdir.Repositories && path.Ext(name) == ".yaml"
		// Under a root it is the root that creates the Applications, wave by wave.
		isApplication := path.Dir(name) == outdir.Applications && !hasRoot
		isProject := name == outdir.ProjectFile(strings.TrimSuffix(path.Base(name), ".yaml"))
		if name == outdir.RootFile || isRepository || isApplication || isProject {
			resources = append(resources, name)
		}
	}
	return w.files.addYAML(kustomizationFile, types.Kustomization{
		APIVersion: types.KustomizationVersion, Kind: types.KustomizationKind,
		Resources: resources,
	})
}

func (w *writer) write(name string, body []byte) error {
	content := outdir.Stamped(name, body)
	present, err := w.Root.ReadFile(name)
	checksum, intact := outdir.ReadStamp(present)
	const edited = "The file was edited, so it was not overwritten. Undo the edit to have it updated."
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return outdir.Replace(w.Root, name, content)
	case err != nil:
		return err
	case bytes.Equal(present, content):
	case intact:
		return outdir.Replace(w.Root, name, content)
	case checksum == "":
		w.findings.Fail(finding.FileKept, w.at(name),
			"The file is not argobridge's, so it was not overwritten and the output is incomplete. "+
				"Move it, or choose another directory.")
	case checksum == outdir.Checksum(body):
		w.findings.Warn(finding.FileKept, w.at(name), edited)
	default:
		// It also misses a change.
		w.findings.Fail(finding.FileKept, w.at(name), edited)
	}
	return nil
}
