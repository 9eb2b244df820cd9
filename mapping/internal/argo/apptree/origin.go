package apptree

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamledit"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// Written is an Application or an ApplicationSet as a file has it, which may be a patch or a chart's template.
type Written struct {
	input.Object
	// Text is the whole file's.
	Text string
	// Masked is set for a template. The object is then read from its text.
	Masked *yamledit.Masked
	// IsBuilt is set if a tool stands between the file and Argo CD, which may make other Applications of it too.
	IsBuilt bool
}

// WrittenAs returns the object in a file that gives a node the field at a JSON pointer, or else the one that the
// node is made from. It returns nil if there is none in a working directory.
func (t *Tree) WrittenAs(n *Node, pointer string) *Written {
	f := t.files.get(n.File)
	if n.written != nil {
		return &Written{Object: *n.written, Text: f.Text}
	}
	own := t.writtenIn(f, n)
	keys := jsontree.Split(pointer)
	wanted, _ := jsontree.Lookup(n.Object, keys...)
	gives := func(w *Written) bool {
		value, _ := jsontree.Lookup(w.Object.Object, keys...)
		return jsontree.Canonical(value) == jsontree.Canonical(wanted)
	}
	if own != nil && gives(own) || wanted == nil || n.Parent == nil || n.source.Tool != argov1.ApplicationSourceTypeKustomize {
		return own
	}
	for _, name := range n.Parent.Footprint.Paths {
		if name == n.File || !t.hasApplication(name) {
			continue
		}
		// A patch may have any name if its kustomization gives it a target, but so has the file of another Application.
		patch := t.writtenIn(t.files.get(name), n)
		if patch != nil && gives(patch) && (own == nil || isPatch(patch) || patch.GetName() == own.GetName()) {
			return patch
		}
	}
	return own
}

func isPatch(w *Written) bool {
	spec := jsontree.Get[map[string]any](w.Object.Object, "spec")
	return spec["destination"] == nil && spec["generators"] == nil
}

// writtenIn finds a node among the objects of a file. A tool may have put something around its name.
func (t *Tree) writtenIn(f *file, n *Node) *Written {
	if f == nil {
		return nil
	}
	index := f.index()
	candidates := index.byName[n.GetName()]
	if len(candidates) == 0 {
		candidates = slices.DeleteFunc(slices.Clone(index.all), func(o *input.Object) bool { return !strings.Contains(n.GetName(), o.GetName()) })
		slices.SortStableFunc(candidates, func(a, b *input.Object) int { return len(b.GetName()) - len(a.GetName()) })
	}
	if len(candidates) == 0 && len(index.all) == 1 {
		candidates = index.all
	}
	i := slices.IndexFunc(candidates, func(o *input.Object) bool { return o.GetKind() == n.GetKind() })
	if i < 0 {
		return nil
	}
	return &Written{Object: *candidates[i], Text: f.Text, Masked: index.masked, IsBuilt: n.source.Tool != argov1.ApplicationSourceTypeDirectory}
}

// index has the Applications and the sets of one file.
type index struct {
	all    []*input.Object
	byName map[string][]*input.Object
	masked *yamledit.Masked
}

func indexOf(f *file) index {
	x := index{byName: map[string][]*input.Object{}}
	if f.InChart && strings.Contains(f.Text, "{{") {
		x.masked = new(yamledit.Mask(f.Text))
		f = newFile(input.File{Name: f.Name, Text: x.masked.Text}, f.path)
	}
	objects, _ := f.parsed()
	for i, object := range objects {
		if IsNode(object.Unstructured) {
			x.all, x.byName[object.GetName()] = append(x.all, &objects[i]), append(x.byName[object.GetName()], &objects[i])
		}
	}
	return x
}

// Locate returns the file and the line at which a person changes a field of a node.
func (t *Tree) Locate(n *Node, pointer string) (file string, line int) {
	written := t.WrittenAs(n, pointer)
	if n.written == nil && n.source.Tool == argov1.ApplicationSourceTypeHelm && (written == nil || written.GetName() != n.GetName()) {
		if file, line = t.locateInValues(n); file != "" {
			return file, line
		}
	}
	switch {
	case written != nil:
		return written.File, written.Lines.Line(pointer)
	case n.File != "":
		return Shown(n.File), 1
	case n.Parent == nil:
		return "", 0
	case n.Parent.IsBootstrap:
		return Shown(n.Parent.Node.File), 0
	}
	parent := n.Parent.Node
	return t.Locate(parent, parent.Prefix()+argocd.SourceField(&n.Parent.Typed.Spec, 0))
}

// Prefix leads from a node to the fields of an Application.
func (n *Node) Prefix() string {
	if n.IsSet() {
		return "/spec/template"
	}
	return ""
}

// locateInValues finds the entry for a node in the values of a chart that makes several from one template.
func (t *Tree) locateInValues(n *Node) (string, int) {
	if n.Parent == nil || n.Parent.nodesByFile[n.File] < 2 && n.File != "" {
		return "", 0
	}
	for _, name := range slices.Backward(append([]string{filepath.Join(n.source.DirOnDisk(), "values.yaml")}, n.Parent.Footprint.Paths...)) {
		if !yamlstream.HasExtension(name) || !filepath.IsAbs(name) {
			continue
		}
		if f := t.files.get(name); f != nil && f.entries()[n.GetName()] > 0 {
			return f.Name, f.entries()[n.GetName()]
		}
	}
	return "", 0
}

// entry matches a line that starts an entry of a map, or that names an item of a list.
var entry = regexp.MustCompile(`^(\s*)(?:(?:- )?name: *["']?([\w.-]+)|([\w.-]+):\s*$)`)

// entriesOf returns, for each name in a values file, the line at which it stands furthest to the left.
func entriesOf(text string) map[string]int {
	lines, depths := map[string]int{}, map[string]int{}
	for i, line := range strings.Split(text, "\n") {
		if match := entry.FindStringSubmatch(line); match != nil {
			if name := match[2] + match[3]; lines[name] == 0 || len(match[1]) < depths[name] {
				lines[name], depths[name] = i+1, len(match[1])
			}
		}
	}
	return lines
}

// IsRepeated reports whether the template of a node gives more nodes than it spells out.
func (t *Tree) IsRepeated(n *Node) bool {
	f := t.files.get(n.File)
	return f != nil && n.Parent != nil && n.Parent.nodesByFile[n.File] > len(f.index().all)
}
