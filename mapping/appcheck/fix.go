package appcheck

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// fix writes what can be fixed, and proves it by checking again. An edit that does not reach Argo CD is taken back.
func (c *checker) fix(ctx context.Context, repo *repository) (*Report, error) {
	f := &fixer{paths: c.paths, plans: map[*declaration]*plan{}, failures: map[*declaration]error{}, originals: map[string][]byte{}}
	f.places = map[string]int{}
	for _, d := range repo.declarations {
		if p := repo.planFor(d); !p.isEmpty() {
			f.add(d, p)
		}
	}
	after, isStale := repo, false
	for _, file := range f.files {
		isStale = f.write(file) || isStale
	}
	for isStale {
		var err error
		if after, err = c.check(ctx); err != nil {
			return nil, err
		}
		if isStale, err = f.takeBackUnproven(after); err != nil {
			return nil, err
		}
	}
	f.addNotes(after)
	report := after.report()
	for _, file := range f.files {
		if name := file[0].File; f.originals[name] != nil {
			report.Fixed = append(report.Fixed, name)
		}
	}
	return report, nil
}

// fixer carries out the plans of one run.
type fixer struct {
	paths    []string
	plans    map[*declaration]*plan
	failures map[*declaration]error
	// files has the declarations of each file that is to be edited, and places the index in that by its name.
	files  [][]*declaration
	places map[string]int
	// originals has the earlier content of each file that has been written.
	originals map[string][]byte
}

func (f *fixer) add(d *declaration, p *plan) {
	f.plans[d] = p
	if obstacle := p.obstacle(d); obstacle != "" {
		f.failures[d] = errors.New(obstacle)
		return
	}
	if _, isKnown := f.places[d.File]; !isKnown {
		f.places[d.File], f.files = len(f.files), append(f.files, nil)
	}
	f.files[f.places[d.File]] = append(f.files[f.places[d.File]], d)
}

// applicationKey finds an Application again after a fix.
type applicationKey struct {
	root   string
	object finding.Object
}

func (a *application) key() applicationKey {
	return applicationKey{a.Node.Root().File, finding.ObjectOf(a.Object)}
}

func (r *repository) byKey() map[applicationKey]*application {
	byKey := map[applicationKey]*application{}
	for _, app := range r.applications {
		byKey[app.key()] = app
	}
	return byKey
}

// takeBackUnproven reports whether it has changed a file.
func (f *fixer) takeBackUnproven(after *repository) (hasChanged bool, err error) {
	byKey := after.byKey()
	for _, file := range f.files {
		hasFailed := false
		for _, d := range file {
			lacksFix := func(app *application) bool { return !f.plans[d].isDeployed(app, byKey[app.key()]) }
			if f.failures[d] == nil && slices.ContainsFunc(d.applications, lacksFix) {
				f.failures[d], hasFailed = errors.New("the Application that Argo CD gets would not have it, since a patch or a template overrides it"), true
			}
		}
		if !hasFailed {
			continue
		}
		if err := f.restore(file[0].File); err != nil {
			return false, err
		}
		f.write(file)
		hasChanged = true
	}
	return hasChanged, nil
}

// isDeployed reports whether an Application has all that was planned for it, and is otherwise as it was.
func (p *plan) isDeployed(before, after *application) bool {
	if after == nil || slices.ContainsFunc(p.options, func(option string) bool { return !after.hasOption(option) }) {
		return false
	}
	rest := func(app *application) string {
		spec := app.Typed.Spec.DeepCopy()
		spec.IgnoreDifferences, spec.SyncPolicy = nil, cmp.Or(spec.SyncPolicy, &argov1.SyncPolicy{})
		isPlanned := func(option string) bool { return slices.Contains(p.options, option) }
		spec.SyncPolicy.SyncOptions = slices.DeleteFunc(spec.SyncPolicy.SyncOptions, isPlanned)
		if p.sourceName != "" {
			spec.GetSourcePtrByIndex(0).Name = ""
		}
		if source := spec.GetSourcePtrByIndex(p.restart.source); len(p.restart.parameters) > 0 {
			source.Helm = cmp.Or(source.Helm, &argov1.ApplicationSourceHelm{})
			for _, parameter := range p.restart.parameters {
				source.Helm.AddParameter(parameter)
			}
		}
		return jsontree.Canonical(spec)
	}
	return rest(before) == rest(after) && len(after.ownRules().Lacks(p.wanted[before])) == 0
}

// addNotes gives each Application what the fix has to say about it.
func (f *fixer) addNotes(after *repository) {
	byKey := after.byKey()
	for d, p := range f.plans {
		for _, before := range d.applications {
			if app := byKey[before.key()]; app != nil {
				app.addAt(rulesField, notesOn(before, p, f.failures[d])...)
			}
		}
	}
}

func notesOn(app *application, p *plan, failure error) report.List {
	var findings report.List
	if failure != nil {
		findings.Fail(finding.NotFixed, app.at(rulesField), "The fix is not written: %v. Make it by hand, at this place: %s.", failure, p)
		return findings
	}
	for _, field := range p.unproven[app] {
		findings.Warn(finding.UnwrittenField, placeOf(field).See(finding.SetBase),
			"The rule was added. Nothing more is needed unless the field is new in an object that is already live, since no sync would "+
				"then write it. In that case undo the fix, and run it against the deployed revision.")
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
	for _, key := range jsontree.Keys(p.annotations) {
		steps = append(steps, "set the annotation "+key+" to '"+p.annotations[key]+"'")
	}
	if len(p.restart.parameters) > 0 {
		steps = append(steps, "set the Helm parameters "+jsontree.Canonical(p.restart.parameters))
	}
	if p.sourceName != "" {
		steps = append(steps, "name the first source "+p.sourceName+", so that a sync starts")
	}
	return strings.Join(steps, "; ")
}
