package appcheck

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamledit"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/coverage"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
	"github.com/argobridge/argobridge/mapping/internal/argo/traps"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

const (
	rulesField = "/spec/ignoreDifferences"
	// ownRulesComment stands above the rules, and goes on with the digest of each that a fix has written.
	ownRulesComment = "argobridge may replace these rules:"
)

// declaration is an Application or an ApplicationSet as a file has it.
type declaration struct {
	input.Object
	// text is that of the whole file.
	text string
	// prefix leads from the object to the fields of an Application.
	prefix  string
	silence silence
	// record is empty unless the file is in the output folder of a conversion.
	record outdir.Record
	// commented has the digests in the comment above the rules.
	commented []string

	applications []*application
	// mayHaveMore is set if Argo CD may generate Applications that are not among those.
	mayHaveMore bool
}

func newDeclaration(object input.Object, text string) *declaration {
	d := &declaration{Object: object, text: text}
	d.silence, _ = silenceOf(object.Unstructured)
	if d.isSet() {
		d.prefix = traps.TemplateField
	}
	if dir := filepath.Dir(worktree.RealPath(object.File)); filepath.Base(dir) == outdir.Applications && !d.isSet() {
		if record, err := outdir.ReadRecord(os.DirFS(filepath.Dir(dir)), object.GetName()); err == nil {
			d.record = *record
		}
	}
	d.commented = d.digestsInComment()
	return d
}

func (d *declaration) isSet() bool { return d.GetKind() == "ApplicationSet" }

func (d *declaration) digestsInComment() []string {
	if !strings.Contains(d.text, ownRulesComment) {
		return nil
	}
	file, err := yamledit.Open([]byte(d.text))
	if err != nil {
		return nil
	}
	object, err := file.Find(d.Lines.Line(""), d.Object.Object)
	if err != nil {
		return nil
	}
	return strings.Fields(object.Comment(d.prefix+rulesField, ownRulesComment))
}

// ownsRules reports whether every Application has the rules just as the file has them, but for placeholders.
func (d *declaration) ownsRules() bool {
	return !d.isSet() || !strings.Contains(appset.Additions(d.Unstructured), "ignoreDifferences")
}

// locate gives findings about the declared object their file and line.
func (d *declaration) locate(findings []finding.Finding) []finding.Finding {
	for i, f := range findings {
		findings[i].File, findings[i].Line = d.File, d.Lines.Line(f.Field)
	}
	return findings
}

// application is an Application as Argo CD will have it, and what has been found out about it.
type application struct {
	declaration *declaration
	object      *unstructured.Unstructured
	typed       *argov1.Application
	// isValid is set if the object fits its type.
	isValid bool
	// isStandIn is set for the template of a set that is not expanded.
	isStandIn bool
	silence   silence
	findings  []finding.Finding

	// verdict is nil unless a source was rendered. Its first uses are for the Application's own rules.
	verdict *coverage.Verdict
	// isWhole is set if all sources were rendered, and isCertain if no other render is likely either.
	isWhole, isCertain bool
	// mayDiffer is set if Argo CD may have other files or another spec than were rendered. mayHaveMoreFields is set
	// if the cluster's version may bring out fields that the render lacks.
	mayDiffer, mayHaveMoreFields bool
	inventory                    inspect.Inventory
	// partsOfArgoCD are the rendered objects that show how Argo CD is installed.
	partsOfArgoCD []*unstructured.Unstructured
	hasChildren   bool
	// losesGeneratedValues is set if a rule covers a generated field, and a sync does not respect it.
	losesGeneratedValues bool
	// lacksOptions are the sync options that the render calls for.
	lacksOptions []string
}

func (d *declaration) add(object *unstructured.Unstructured) *application {
	app := &application{declaration: d, object: object, typed: &argov1.Application{}}
	app.typed.Namespace, app.typed.Name = object.GetNamespace(), object.GetName()
	app.typed.Annotations = argocd.Texts(object, "metadata", "annotations")
	app.isValid = json.Unmarshal([]byte(jsontree.Canonical(object.Object["spec"])), &app.typed.Spec) == nil
	own, problems := silenceOf(object)
	app.silence = maps.Clone(d.silence)
	maps.Copy(app.silence, own)
	app.addOwn(problems...)
	d.applications = append(d.applications, app)
	return app
}

func (d *declaration) addStandIn() *application {
	app := d.add(appset.Template(d.Unstructured))
	app.isStandIn = true
	return app
}

func (a *application) name() string {
	if a.isStandIn {
		return a.declaration.GetName()
	}
	return a.typed.Name
}

// at returns the place of one of the Application's own fields.
func (a *application) at(field string) report.Place {
	return report.Place{Object: finding.ObjectOf(a.object), Field: field}
}

func (a *application) sourceField(index int) string { return argocd.SourceField(&a.typed.Spec, index) }

// addOwn adds findings about the Application's own fields.
func (a *application) addOwn(findings ...finding.Finding) {
	for _, f := range findings {
		field := f.Field
		if a.isStandIn {
			f.Object, f.Field = finding.ObjectOf(a.declaration), traps.TemplateField+field
		}
		a.addAt(field, f)
	}
}

// addAt adds findings at the line of one of the Application's fields. Their own file is a chart's template.
func (a *application) addAt(field string, findings ...finding.Finding) {
	d := a.declaration
	for _, f := range findings {
		f.Template, f.File, f.Line = f.File, d.File, d.Lines.Line(d.prefix+field)
		a.findings = append(a.findings, f)
	}
}

func (a *application) addTraps(related *traps.Related) {
	d := a.declaration
	if a.isStandIn {
		a.findings = append(a.findings, d.locate(traps.CheckTemplate(d.Unstructured, related))...)
		return
	}
	isSaid := func(f finding.Finding) bool { return f.Code == finding.RulesNotRespected && a.losesGeneratedValues }
	a.addOwn(slices.DeleteFunc(traps.Check(a.object, related), isSaid)...)
	if d.isSet() {
		a.findings = append(a.findings, d.locate(traps.CheckGenerated(d.Unstructured, a.object))...)
	}
}
