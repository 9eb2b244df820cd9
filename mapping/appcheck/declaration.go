package appcheck

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamledit"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

const (
	rulesField = "/spec/ignoreDifferences"
	// ownRulesComment stands above the rules, and goes on with the digest of each that a fix has written.
	ownRulesComment = "argobridge may replace these rules:"
)

// declaration is the place in a file at which some Applications get their rules. An ApplicationSet has
// several, and so has a base that several overlays build.
type declaration struct {
	// Written is nil if there is no such place.
	*apptree.Written
	// prefix leads from the object to the fields of an Application.
	prefix string
	// rules are as the file has them, with placeholders. ownsRules is set if every Application has just these.
	rules     rule.Set
	ownsRules bool
	// record is empty unless the file is in the output directory of a conversion.
	record outdir.Record
	// commented has the digests in the comment above the rules.
	commented []string

	applications []*application
	// mayHaveMore is set if Argo CD may get Applications from it that are not among those.
	mayHaveMore bool
}

// declarations gives the nodes that come from one place the same declaration.
type declarations struct {
	tree    *apptree.Tree
	all     []*declaration
	byPlace map[*unstructured.Unstructured]*declaration
	// editable has each file that a comment was looked for in.
	editable map[string]*yamledit.File
}

func newDeclarations(tree *apptree.Tree) *declarations {
	return &declarations{tree: tree, byPlace: map[*unstructured.Unstructured]*declaration{}, editable: map[string]*yamledit.File{}}
}

func (ds *declarations) of(node *apptree.Node) *declaration {
	field := jsontree.Split(node.Prefix() + rulesField)
	deployed := jsontree.Get[any](node.Object, field...)
	written := ds.tree.WrittenAs(node, node.Prefix()+rulesField)
	if written != nil && jsontree.Canonical(jsontree.Get[any](written.Object.Object, field...)) != jsontree.Canonical(deployed) {
		// A JSON patch or a template's logic makes the rules.
		written = nil
	}
	var d *declaration
	if written != nil && written.Masked != nil && ds.tree.IsRepeated(node) {
		// An edit of the template would reach all the others too.
		written = nil
	}
	if written != nil {
		d = ds.byPlace[written.Unstructured]
	}
	if d == nil {
		d = &declaration{Written: written, prefix: node.Prefix(), ownsRules: true}
		_ = json.Unmarshal([]byte(jsontree.Canonical(deployed)), &d.rules) // A field of the wrong type has a finding of its own.
		ds.all = append(ds.all, d)
		if written != nil {
			ds.byPlace[written.Unstructured] = d
			ds.readMarks(d, node)
		}
	}
	d.mayHaveMore = d.mayHaveMore || node.MayHaveMore
	d.ownsRules = d.ownsRules && (!node.IsSet() || !strings.Contains(appset.Additions(node.Unstructured), "ignoreDifferences"))
	return d
}

// readMarks finds out which rules argobridge has written.
func (ds *declarations) readMarks(d *declaration, node *apptree.Node) {
	if d.record = ds.tree.RecordOf(node); len(d.rules) == 0 {
		return
	}
	file, isOpen := ds.editable[d.File]
	if !isOpen && strings.Contains(d.Text, ownRulesComment) {
		file, _ = yamledit.Open([]byte(d.editableText())) // The text has been read as YAML already.
	}
	if ds.editable[d.File] = file; file == nil {
		return
	}
	if object, err := d.findIn(file); err == nil {
		d.commented = strings.Fields(object.Comment(d.prefix+rulesField, ownRulesComment))
	}
}

func (d *declaration) editableText() string {
	if d.Masked != nil {
		return d.Masked.Text
	}
	return d.Text
}

func (d *declaration) findIn(file *yamledit.File) (*yamledit.Object, error) {
	return file.Find(max(d.Lines.Line(""), 1), d.Object.Object)
}

// wrote reports whether argobridge has written one of the rules for a render, and nobody has edited it since.
func (d *declaration) wrote(index int) bool {
	if !d.ownsRules || index >= len(d.rules) {
		return false
	}
	digest := outdir.RuleDigest(d.rules[index])
	return slices.Contains(d.commented, digest) || slices.Contains(d.record.Rules, digest)
}
