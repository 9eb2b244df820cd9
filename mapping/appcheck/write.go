package appcheck

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/folder"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamledit"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/traps"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// write edits the declarations of one file that have not failed yet, and reports whether it has replaced the file.
func (f *fixer) write(declarations []*declaration) bool {
	first := declarations[0]
	err := f.rewrite(first.File, func(data []byte) ([]byte, error) {
		if text, err := yamlstream.Text(data); err != nil || text != first.Text {
			return nil, errors.New("the file has changed during the check")
		}
		edited, err := f.edit(data, declarations)
		if edited != nil && err == nil {
			f.originals[first.File] = data
		}
		return edited, err
	})
	if err != nil {
		delete(f.originals, first.File)
		for _, d := range declarations {
			f.failures[d] = err
		}
	}
	return f.originals[first.File] != nil
}

// edit returns nil if it changes nothing.
func (f *fixer) edit(data []byte, declarations []*declaration) ([]byte, error) {
	masked := declarations[0].Masked
	if masked != nil {
		data = []byte(masked.Text)
	}
	file, err := yamledit.Open(data)
	if err != nil {
		return nil, err
	}
	hasChanged := false
	for _, d := range declarations {
		if f.failures[d] == nil {
			f.failures[d] = f.plans[d].write(file, d)
			hasChanged = hasChanged || f.failures[d] == nil
		}
	}
	if data, err = file.Bytes(); err != nil || !hasChanged {
		return nil, err
	}
	if masked == nil {
		return data, nil
	}
	text, err := masked.Unmask(string(data))
	return []byte(text), err
}

func (f *fixer) restore(name string) error {
	original := f.originals[name]
	delete(f.originals, name)
	return f.rewrite(name, func([]byte) ([]byte, error) { return original, nil })
}

// rewrite replaces a file atomically, unless edit returns nil.
func (f *fixer) rewrite(name string, edit func([]byte) ([]byte, error)) error {
	// A link is to stay a link.
	target := worktree.RealPath(name)
	if !slices.ContainsFunc(f.paths, func(path string) bool { return mayWrite(path, target) }) {
		return errors.New("a link leads to the file, which is outside the checkout")
	}
	dir, base := filepath.Split(target)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	info, statErr := root.Stat(base)
	if statErr != nil || !info.Mode().IsRegular() {
		return errors.New("it is not in a regular file")
	}
	data, err := root.ReadFile(base)
	if err != nil {
		return err
	}
	if data, err = edit(data); data == nil || err != nil {
		return err
	}
	return folder.Replace(root, base, data, info.Mode().Perm())
}

// mayWrite reports whether a file is in the checkout of a path that the user has named or, without a checkout, under that path.
func mayWrite(named, file string) bool {
	// The links in the name are not followed yet, since a pull request may have added them.
	absolute, _ := filepath.Abs(named) // Without it, no file was read.
	bound := worktree.RealPath(cmp.Or(worktree.Top(absolute), checkouts.Top(named), named))
	relative, isInside := worktree.Within(bound, file)
	return isInside && !worktree.IsInGitDir(relative)
}

// write makes all the changes or none, since a rule without its sync option would only hide that a password is replaced.
func (p *plan) write(file *yamledit.File, d *declaration) error {
	object, err := d.findIn(file)
	if err != nil {
		return err
	}
	if d.Masked != nil {
		object.AddKeysFirst()
	}
	return object.Atomically(func() error {
		return cmp.Or(p.writeRules(object, d), p.writeOptions(object, d), p.writeAnnotations(object, d), p.writeRestart(object, d),
			p.writeSourceName(object, d))
	})
}

func (p *plan) writeRules(object *yamledit.Object, d *declaration) error {
	if len(p.added)+len(p.removed) == 0 {
		return nil
	}
	field := d.prefix + rulesField
	var digests []string
	for i, r := range d.rules {
		if digest := outdir.RuleDigest(r); slices.Contains(d.commented, digest) && !slices.Contains(p.removed, i) {
			digests = append(digests, digest)
		}
	}
	var added []any
	for _, r := range p.added {
		digests, added = append(digests, outdir.RuleDigest(r)), append(added, r)
	}
	if err := object.Append(field, added...); err != nil {
		return err
	}
	// The comment has to go before the last rule takes the key with it.
	if err := object.SetComment(field, ownRulesComment, strings.Join(digests, " ")); err != nil {
		return err
	}
	for _, i := range slices.Backward(p.removed) {
		if err := object.Remove(jsontree.Index(field, i)); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) writeOptions(object *yamledit.Object, d *declaration) error {
	field := d.prefix + traps.SyncOptionsField
	for _, option := range p.options {
		if err := object.Append(field, option); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) writeAnnotations(object *yamledit.Object, d *declaration) error {
	for _, key := range jsontree.Keys(p.annotations) {
		if err := set(object, d, jsontree.Child(d.prefix+"/metadata/annotations", key), p.annotations[key]); err != nil {
			return err
		}
	}
	return nil
}

// set gives a field a string, and removes it for an empty one.
func set(object *yamledit.Object, d *declaration, field, value string) error {
	if _, exists := jsontree.Lookup(d.Object.Object, jsontree.Split(field)...); exists {
		if err := object.Remove(field); err != nil {
			return err
		}
	}
	if value == "" {
		return nil
	}
	return object.Add(field, value)
}

func (p *plan) writeRestart(object *yamledit.Object, d *declaration) (err error) {
	list := d.applications[0].sourceField(p.restart.source) + "/helm/parameters"
	written := jsontree.Get[[]any](d.Object.Object, jsontree.Split(list)...)
	for _, parameter := range p.restart.parameters {
		if i := slices.IndexFunc(written, func(entry any) bool { return jsontree.At(entry, "/name") == parameter.Name }); i >= 0 {
			err = cmp.Or(err, set(object, d, jsontree.Index(list, i)+"/value", parameter.Value))
		} else {
			err = cmp.Or(err, object.Append(list, parameter))
		}
	}
	return err
}

func (p *plan) writeSourceName(object *yamledit.Object, d *declaration) error {
	if p.sourceName == "" {
		return nil
	}
	return set(object, d, d.prefix+d.applications[0].sourceField(0)+"/name", p.sourceName)
}
