package render

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/internal/jsontree"
)

// Helm parses every template anew for each render, so a lean render hands it only
// the files that can differ and the definitions that they can reach. To call for
// something that was left out is always an error, and then the whole chart is rendered.

// templateFile is one file of the chart or a subchart.
type templateFile struct {
	owner *chart.Chart
	// name is within the owner, and path is what Helm calls it.
	name, path string
	outline
}

// hollowSuffix renames a file of which only definitions are left, so that nothing includes it by mistake.
const hollowSuffix = "~"

func (r *Renderer) readTemplates(c *chart.Chart) {
	for _, file := range c.Templates {
		if file == nil || strings.EqualFold(c.Metadata.Type, "library") && !isPartial(file.Name) {
			continue // Helm passes over these
		}
		f := &templateFile{owner: c, name: file.Name, path: path.Join(c.ChartFullPath(), file.Name), outline: r.rewriteOnce(string(file.Data))}
		r.stateHidden, r.files = r.stateHidden || f.stateHidden, append(r.files, f)
	}
	for _, file := range c.Files {
		if !strings.HasPrefix(file.Name, "crds/") && !strings.HasSuffix(file.Name, ".md") {
			r.noteTemplateText(string(file.Data))
		}
	}
}

// rewriteOnce spares rewriting the copies of a library chart that each subchart brings.
func (r *Renderer) rewriteOnce(text string) outline {
	if _, done := r.outlines[text]; !done {
		r.outlines[text] = rewrite(text, r.mode)
	}
	return r.outlines[text]
}

// noteTemplateText collects the names in a value or a file that `tpl` may be given.
func (r *Renderer) noteTemplateText(text string) {
	if strings.Contains(text, "{{") && (strings.Contains(text, "include") || strings.Contains(text, "template")) {
		for _, p := range rewrite(text, guarded).parts {
			r.tplLiterals = append(r.tplLiterals, p.literals...)
		}
	}
}

// definitions returns the definitions of each name.
func (r *Renderer) definitions() map[string][]*part {
	byName := map[string][]*part{}
	for _, f := range r.files {
		for i := range f.parts {
			if p := &f.parts[i]; p.defines != "" {
				byName[p.defines] = append(byName[p.defines], p)
			}
		}
	}
	return byName
}

// reachable returns the names that the files may call, judging by the strings in their actions.
func (r *Renderer) reachable(executed func(*templateFile) bool) map[string]bool {
	queue, seen, reached := slices.Clone(r.tplLiterals), map[string]bool{}, map[string]bool{}
	for _, f := range r.files {
		for _, p := range f.parts {
			if p.defines == "" && executed(f) {
				queue = append(queue, p.literals...)
			}
		}
	}
	reach := func(name string) {
		if !reached[name] {
			reached[name] = true
			for _, p := range r.defined[name] {
				queue = append(queue, p.literals...)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		literal := queue[0]
		if seen[literal] {
			continue
		}
		seen[literal] = true
		reach(literal)
		// Names are also put together, as in printf "%s.fullname" or print "app." $part.
		prefix, _, _ := strings.Cut(literal, "%")
		suffix := literal[min(strings.LastIndexByte(literal, '%')+2, len(literal)):]
		if prefix == literal {
			suffix = literal
		}
		byPrefix := len(prefix) > 3 && strings.HasSuffix(prefix, ".")
		if bySuffix := len(suffix) > 3 && suffix[0] == '.'; byPrefix || bySuffix {
			for name := range r.defined {
				if (!byPrefix || strings.HasPrefix(name, prefix)) && (!bySuffix || strings.HasSuffix(name, suffix)) {
					reach(name)
				}
			}
		}
	}
	return reached
}

// assemble gives each chart its templates for the next render. With only set,
// it executes just those files; with lean, it drops the definitions that nothing calls.
func (r *Renderer) assemble(lean bool, only map[string]bool) {
	executed := func(f *templateFile) bool { return only == nil || only[f.path] || isPartial(f.name) || f.hasBlock }
	var needed map[string]bool
	if lean {
		needed = r.reachable(executed)
	}
	for _, f := range r.files {
		f.owner.Templates = nil
	}
	for _, f := range r.files {
		name, text := f.name, []byte(nil)
		if !executed(f) {
			name += hollowSuffix
		} else if !isPartial(name) && r.mode == steered {
			text = append(text, enterTemplate(f.path)...)
		}
		for _, p := range f.parts {
			switch {
			case p.defines == "" && !executed(f):
			case p.defines == "" || !lean:
				text = append(text, p.text...)
			case needed[p.defines]:
				text = append(text, p.text...)
				// Where all definitions of a name are alike, one will do.
				needed[p.defines] = slices.ContainsFunc(r.defined[p.defines], func(other *part) bool { return other.text != p.text })
			case executed(f):
				text = append(text, p.blank()...)
			}
		}
		if executed(f) || len(text) > 0 {
			f.owner.Templates = append(f.owner.Templates, &chart.File{Name: name, Data: text})
		}
	}
}

// affectedBy returns the files whose output the variant can change, with those that they include; or nil for all.
func (r *Renderer) affectedBy(variant Variant) map[string]bool {
	if r.base == nil || variant.Suffixed || variant.Upgrade && r.stateHidden {
		return nil
	}
	affected := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if !affected[name] {
			affected[name] = true
			if run := r.base.runs[name]; run != nil {
				for _, included := range run.included {
					add(included)
				}
			}
		}
	}
	for name, run := range r.base.runs {
		if run.sources.Has(variant.sources()) && !isNotes(name) {
			add(name)
		}
	}
	return affected
}

// scope is the dot of a chart's templates, and a copy of its top level.
type scope struct{ dot, before chartutil.Values }

func (s *steering) watchScope(dot chartutil.Values) {
	if last := len(s.scopes) - 1; last < 0 || !sameMap(s.scopes[last].dot, dot) {
		s.scopes = append(s.scopes, scope{dot: dot, before: maps.Clone(dot)})
	}
}

func sameMap(a, b any) bool {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	return x.Kind() == reflect.Map && y.Kind() == reflect.Map && x.UnsafePointer() == y.UnsafePointer()
}

// leftNoMark reports whether the templates changed nothing that they share, and so do not depend on each other.
func (s *steering) leftNoMark(top chartutil.Values) bool {
	for _, sc := range s.scopes {
		if len(sc.dot) != len(sc.before) || !sameMap(sc.dot["Values"], sc.before["Values"]) || !sameMap(sc.dot["Release"], sc.before["Release"]) {
			return false
		}
	}
	return reflect.DeepEqual(top["Release"], s.release(s.variant)) &&
		reflect.DeepEqual(map[string]any(jsontree.Get[chartutil.Values](map[string]any(top), "Values")), s.values)
}
