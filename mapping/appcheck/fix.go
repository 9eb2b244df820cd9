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
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/traps"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// notes are what a fix has to say about each Application. They outlast the check that follows it.
type notes map[applicationKey]report.List

type applicationKey struct {
	file   string
	object finding.Object
}

func (a *application) key() applicationKey {
	return applicationKey{a.declaration.File, finding.ObjectOf(a.object)}
}

func (r *repository) addNotes(all notes) {
	for _, app := range r.applications {
		app.addAt(rulesField, all[app.key()]...)
	}
}

// fix writes each file that has something to mend, and returns their names.
func (c *checker) fix(repo *repository) ([]string, notes) {
	var names, fixed []string
	plans, byFile := map[*declaration]*plan{}, map[string][]*declaration{}
	for _, d := range repo.declarations {
		if plans[d] = c.planFor(d); plans[d].isEmpty() {
			continue
		}
		if byFile[d.File] == nil {
			names = append(names, d.File)
		}
		byFile[d.File] = append(byFile[d.File], d)
	}
	all := notes{}
	for _, name := range names {
		failures := c.fixFile(name, byFile[name], plans)
		if len(failures) < len(byFile[name]) {
			fixed = append(fixed, name)
		}
		for _, d := range byFile[name] {
			for _, app := range d.applications {
				all[app.key()] = notesOn(app, plans[d], failures[d])
			}
		}
	}
	return fixed, all
}

func notesOn(app *application, p *plan, failure error) report.List {
	var findings report.List
	if failure != nil {
		findings.Fail(finding.NotFixed, app.at(rulesField), "The fix is not written: %v. Make it by hand: %s.", failure, p)
		return findings
	}
	for _, field := range p.unproven[app] {
		findings.Warn(finding.UnwrittenField, placeOf(field).See(finding.SetBase),
			"The field has a rule now. If its object is live and still lacks the field, no sync will write it. "+
				"In that case undo this fix, and fix with the revision that is deployed as the base.")
	}
	return findings
}

// String says what the plan does, for a person who has to do it.
func (p *plan) String() string {
	var steps []string
	if len(p.removed) > 0 {
		steps = append(steps, "remove the rules with the indexes "+jsontree.Canonical(p.removed))
	}
	if len(p.added) > 0 {
		steps = append(steps, "add the rules "+jsontree.Canonical(p.added))
	}
	if len(p.options) > 0 {
		steps = append(steps, "add the sync options "+strings.Join(p.options, " and "))
	}
	if p.unwritten != nil {
		steps = append(steps, "set the annotation "+policy.UnwrittenAnnotation+" to '"+*p.unwritten+"'")
	}
	return strings.Join(steps, "; ")
}

// fixFile returns why each declaration that stays as it was does so.
func (c *checker) fixFile(name string, declarations []*declaration, plans map[*declaration]*plan) map[*declaration]error {
	failures := map[*declaration]error{}
	err := c.rewrite(name, declarations[0].text, func(file *yamledit.File) bool {
		for _, d := range declarations {
			if err := plans[d].write(file, d); err != nil {
				failures[d] = err
			}
		}
		return len(failures) < len(declarations)
	})
	if err != nil {
		for _, d := range declarations {
			failures[d] = err
		}
	}
	return failures
}

// rewrite edits a file that still has the text that was checked, and replaces it atomically if edit reports a change.
func (c *checker) rewrite(name, checked string, edit func(*yamledit.File) bool) error {
	// A link is to stay a link.
	target := worktree.RealPath(name)
	if !slices.ContainsFunc(c.paths, func(path string) bool { return mayWrite(path, target) }) {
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
	if text, err := yamlstream.Text(data); err != nil || text != checked {
		return errors.New("the file has changed during the check")
	}
	file, err := yamledit.Open(data)
	if err != nil || !edit(file) {
		return err
	}
	if data, err = file.Bytes(); err != nil {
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
	if obstacle := p.obstacle(d); obstacle != "" {
		return errors.New(obstacle)
	}
	object, err := file.Find(max(d.Lines.Line(""), 1), d.Object.Object)
	if err != nil {
		return err
	}
	return object.Atomically(func() error {
		return cmp.Or(p.writeRules(object, d), p.writeOptions(object, d), p.writeUnwritten(object, d))
	})
}

func (p *plan) writeRules(object *yamledit.Object, d *declaration) error {
	if len(p.added)+len(p.removed) == 0 {
		return nil
	}
	field := d.prefix + rulesField
	var digests []string
	for i, r := range d.applications[0].ownRules() {
		if digest := outdir.RuleDigest(r); slices.Contains(d.commented, digest) && !slices.Contains(p.removed, i) {
			digests = append(digests, digest)
		}
	}
	for _, r := range p.added {
		digests = append(digests, outdir.RuleDigest(r))
		if err := object.Append(field, r); err != nil {
			return err
		}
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

func (p *plan) writeUnwritten(object *yamledit.Object, d *declaration) error {
	if p.unwritten == nil {
		return nil
	}
	field := jsontree.Child(d.prefix+"/metadata/annotations", policy.UnwrittenAnnotation)
	if _, exists := jsontree.Lookup(d.Object.Object, jsontree.Split(field)...); exists {
		if err := object.Remove(field); err != nil {
			return err
		}
	}
	if *p.unwritten == "" {
		return nil
	}
	return object.Add(field, *p.unwritten)
}
