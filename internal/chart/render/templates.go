package render

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
)

// templateFile is one rewritten file of the chart or a subchart.
type templateFile struct {
	owner *chart.Chart
	// name is the file's path within its owner.
	name string
	// path is what Helm calls the file, which starts with the names of the charts above it.
	path string
	outline
}

// isHelperFile reports whether a file, such as _helpers.tpl, is there for its definitions and has no output.
func isHelperFile(template string) bool { return strings.HasPrefix(path.Base(template), "_") }

// isNotes reports whether a file is the chart's message to its user, which is rendered but never deployed.
func isNotes(template string) bool { return strings.HasSuffix(template, "NOTES.txt") }

// readTemplates takes the templates out of the chart and its subcharts, and rewrites them.
func (r *Renderer) readTemplates() {
	var files []*templateFile
	sources := map[*templateFile]string{}
	eachChart(r.chart, map[*chart.Chart]bool{}, func(c *chart.Chart) {
		for _, template := range c.Templates {
			// Of a library chart, Helm takes only the helper files.
			if template != nil && (!isLibrary(c) || isHelperFile(template.Name)) {
				f := &templateFile{owner: c, name: template.Name, path: path.Join(c.ChartFullPath(), template.Name)}
				files, sources[f] = append(files, f), string(template.Data)
			}
		}
		c.Templates = nil
	})
	slices.SortStableFunc(files, byPrecedence)

	rewritten := map[string]outline{}
	for _, f := range files {
		source := sources[f]
		known, isCopy := rewritten[source]
		switch {
		case !isCopy:
			f.outline = rewrite(source, r.mode, r.opts.Helm)
			rewritten[source] = f.outline
		case isLibrary(f.owner) && r.mode == steered:
			// Each subchart may bring its own copy of one library chart, and then only the definitions of the first count.
			continue
		default:
			// A plain render has all copies, for the chart that includes one by its path.
			f.outline = known
		}
		r.files = append(r.files, f)
		r.untracedState = r.untracedState || f.untracedState
	}
}

func isLibrary(c *chart.Chart) bool { return strings.EqualFold(c.Metadata.Type, "library") }

// byPrecedence puts that file first whose definition wins if two have one name. Helm parses it last.
func byPrecedence(a, b *templateFile) int {
	return cmp.Or(cmp.Compare(strings.Count(a.path, "/"), strings.Count(b.path, "/")), cmp.Compare(a.path, b.path))
}

// selection is the set of files, by path, that a partial render executes. Nil selects every file.
type selection map[string]bool

// executes reports whether the file is handed to Helm with the text outside its definitions.
func (only selection) executes(f *templateFile) bool {
	return only == nil || only[f.path] || isHelperFile(f.name) || f.hasBlock
}

// definitionsOnlySuffix is added to the name of a file of which only the definitions are
// left. A template that includes the file by its path then fails, and does not just get nothing.
const definitionsOnlySuffix = "~"

// assemble gives each chart the templates for the next execution.
func (r *Renderer) assemble(only selection) {
	for _, f := range r.files {
		f.owner.Templates = nil
	}
	for _, f := range r.files {
		executed := only.executes(f)
		text := r.assembleText(f, executed)
		switch {
		case executed:
			f.owner.Templates = append(f.owner.Templates, &chart.File{Name: f.name, Data: text})
		case len(text) > 0:
			f.owner.Templates = append(f.owner.Templates, &chart.File{Name: f.name + definitionsOnlySuffix, Data: text})
		}
	}
}

// assembleText joins the parts of a file that Helm has to see.
func (r *Renderer) assembleText(f *templateFile, executed bool) []byte {
	var text []byte
	steeringFollowsFiles := r.mode == steered || r.opts.Helm >= Helm4
	if executed && !isHelperFile(f.name) && steeringFollowsFiles {
		text = append(text, enterAction(f.path)...)
	}
	for _, p := range f.parts {
		if executed || p.isDefinition() {
			text = append(text, p.text...)
			r.helmSpecific = r.helmSpecific || p.helmSpecific
		}
	}
	return text
}
