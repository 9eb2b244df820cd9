package cutover

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// checkOverlays holds the source of each Kustomization's Application against the one that a conversion would give it now.
func (c *converted) checkOverlays(ctx context.Context, now Migration) error {
	fresh := map[finding.Object]*Kustomization{}
	for _, k := range now.Kustomizations {
		fresh[k.object()] = k
	}
	for _, entry := range slices.SortedFunc(maps.Values(c.finished), outdir.CompareMoves) {
		at, k := c.at(entry, outdir.ApplicationFile(entry.Application.Name)), fresh[entry.Object]
		switch {
		case entry.Record.Kind == "" || entry.Record.IsIdle():
		case k == nil && entry.Record.HasOverlay:
			c.findings.Warn(finding.NotChecked, at,
				"%s is no longer in the repository, so nothing keeps its overlay true to new files and variables.", entry.Object)
		case k == nil || k.projection.Idle:
		case k.Application == nil || k.Application.Name != entry.Application.Name || slices.ContainsFunc(k.Findings, failsProof):
			c.reportUnproven(entry, k)
		default:
			if err := c.renew(ctx, entry, k); err != nil {
				return fmt.Errorf("writing the overlay of %s: %w", entry.Application.Name, err)
			}
		}
	}
	return nil
}

func failsProof(f finding.Finding) bool {
	return f.Code == finding.EmptyVariable || f.Code == finding.ManifestDiffers || f.Code == finding.InventoryDiffers ||
		f.Effect == finding.Blocks
}

// reportUnproven fails a change only if it may be the cause, since the conversion may have had inputs that are not at hand now.
func (c *converted) reportUnproven(entry outdir.Entry, k *Kustomization) {
	at := c.at(entry, outdir.ApplicationFile(entry.Application.Name))
	for _, f := range slices.DeleteFunc(slices.Clone(k.Findings), func(f finding.Finding) bool { return !failsProof(f) }) {
		severity, code := finding.Error, finding.StaleOverlay
		isOfChange := c.changes != nil && f.File != "" && c.changes.HasChanged(filepath.Join(c.top, f.File))
		if needsMore := f.Code == finding.ForeignSource || f.Code == finding.SecretValues || f.Code == finding.UnresolvedVariable ||
			f.Code == finding.MissingSource; needsMore && !isOfChange {
			severity, code = finding.Warning, finding.NotChecked
		}
		advice := ""
		if f.Setting == finding.SetVariables {
			advice = fmt.Sprintf(" A variable that Git lacks goes into %s, under %s/%s.", c.path(outdir.VariablesFile), k.Namespace, k.Name)
		}
		c.findings.Add(code, severity, at, "The Application cannot be held against its Kustomization. %s: %s%s",
			strings.TrimSpace(f.Object.String()+" "+f.Field), f.Message, advice)
	}
	if !slices.ContainsFunc(k.Findings, failsProof) {
		c.findings.Warn(finding.NotChecked, at, "A conversion would give %s another Application, so the two cannot be compared.", entry.Object)
	}
}

// renewal is what brings one Application up to date.
type renewal struct {
	// source is nil if it stays. files has each of the overlay as it is to be, and changed the names of those that differ.
	source  *argov1.ApplicationSource
	files   map[string][]byte
	changed []string
}

func (c *converted) renew(ctx context.Context, entry outdir.Entry, k *Kustomization) error {
	applicationFile := outdir.ApplicationFile(entry.Application.Name)
	r, obstacle := c.planRenewal(entry, k)
	if obstacle == nil && r.source == nil && len(r.changed) == 0 {
		return nil
	}
	if c.Fix && obstacle == nil {
		obstacle = k.projection.Builds(ctx, cmp.Or(r.source, entry.Application.Spec.Source), r.files)
	}
	const stale = "The files or the variables of %s have changed, and the Application does not build what Flux would. "
	switch at := c.at(entry, cmp.Or(append(r.changed, applicationFile)...)); {
	case obstacle != nil:
		c.findings.Fail(finding.StaleOverlay, at, stale+"It cannot be written anew, since %v. Undo that edit and run the fix, or edit it by hand.",
			entry.Object, obstacle)
		return nil
	case !c.Fix:
		c.findings.Fail(finding.StaleOverlay, at.See(finding.SetFix), stale+"A fix writes it anew, and keeps your edits.", entry.Object)
		return nil
	}
	for _, name := range r.changed {
		if err := outdir.Replace(c.Root, name, r.files[name]); err != nil {
			return err
		}
		c.fixed = append(c.fixed, c.path(name))
	}
	if r.source != nil {
		setSource := func(application *argov1.Application) { application.Spec.Source = r.source }
		if err := c.EditApplication(applicationFile, setSource, "/spec/source"); err != nil {
			return err
		}
		c.fixed = append(c.fixed, c.path(applicationFile))
	}
	record := *entry.Record
	record.Written, record.HasOverlay = digestsOf(k.Application.Spec.Source, k.Files), len(k.Files) > 0
	return c.WriteRecord(record)
}

func (c *converted) planRenewal(entry outdir.Entry, k *Kustomization) (r renewal, obstacle error) {
	present, wasEdited := map[string][]byte{}, false
	for name := range k.Files {
		content, err := c.Root.ReadFile(name)
		if _, isIntact := outdir.ReadStamp(content); err == nil {
			present[name], wasEdited = content, wasEdited || !isIntact
		}
	}
	written, source := entry.Record.Written, entry.Application.Spec.Source
	if written == nil && !wasEdited {
		written = digestsOf(source, present)
	}
	// The revision is the owner's to choose.
	fresh := k.Application.Spec.Source.DeepCopy()
	if source != nil {
		fresh.RepoURL, fresh.TargetRevision = source.RepoURL, source.TargetRevision
	}
	isOurs := func(s *argov1.ApplicationSource) bool { return slices.Contains(written, digestOfSource(s)) }
	switch {
	case digestOfSource(fresh) == digestOfSource(source) || isOurs(fresh):
	case isOurs(source):
		r.source = fresh
	default:
		obstacle = errors.New("the Application's source was edited")
	}
	r.files = map[string][]byte{}
	for _, name := range jsontree.Keys(k.Files) {
		content, err := renewedFile(name, present[name], k.Files[name], written)
		if r.files[name], obstacle = content, cmp.Or(obstacle, err); !bytes.Equal(content, present[name]) {
			r.changed = append(r.changed, name)
		}
	}
	return r, obstacle
}

// renewedFile returns the present content itself if nothing has to change in it.
func renewedFile(name string, present, fresh []byte, written []string) ([]byte, error) {
	checksum, isIntact := outdir.ReadStamp(present)
	old, err := partsOf(present)
	renewed, _ := partsOf(fresh) // It has just been written.
	switch {
	case checksum == outdir.Checksum(fresh) || isIntact && reflect.DeepEqual(old, renewed):
		return present, nil
	case present == nil || isIntact:
		return outdir.Stamped(name, fresh), nil
	case err != nil || written == nil:
		return present, fmt.Errorf("%s was edited, and those edits cannot be told from the rest", name)
	}
	merged := merge(name, old, renewed, written)
	if reflect.DeepEqual(merged, old) {
		return present, nil
	}
	var changed []string
	for _, field := range jsontree.Keys(jsontree.Merge(old, merged)) {
		if !reflect.DeepEqual(old[field], merged[field]) {
			changed = append(changed, jsontree.Child("", field))
		}
	}
	return outdir.SetFields(present, merged, changed...)
}
