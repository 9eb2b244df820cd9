package appcheck

import (
	"context"
	"regexp"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// known has the findings of the base revision. They were there before the change, and so are not its fault.
type known struct {
	identities map[identity]bool
	// isAll is set for an Application that the change cannot have touched.
	isAll bool
}

// identity is what stays the same of a finding when its lines move, or a rule is added before its own.
type identity struct {
	code, field, message string
	object               finding.Object
}

var position = regexp.MustCompile(`^(/spec(?:/template/spec)?/(?:ignoreDifferences|generators|sources))/\d+.*`)

func identityOf(f finding.Finding) identity {
	return identity{code: f.Code, field: position.ReplaceAllString(f.Field, "$1"), message: f.Message, object: f.Object}
}

func knownOf(findings []finding.Finding) known {
	k := known{identities: map[identity]bool{}}
	for _, f := range findings {
		// What was not rendered has not passed, however it was at the base.
		if f.Code != finding.RenderFailed && f.Code != finding.NothingChecked && f.Code != finding.NotChecked {
			k.identities[identityOf(f)] = true
			k.identities[identity{code: f.Code, field: f.Field, object: f.Object}] = true
		}
	}
	return k
}

func (k known) has(f finding.Finding) bool { return k.isAll || k.identities[identityOf(f)] }

// hasAbout reports whether the base has any finding of a code about a field.
func (k known) hasAbout(code string, object finding.Object, field string) bool {
	return k.isAll || k.identities[identity{code: code, field: field, object: object}]
}

func (k known) split(findings []finding.Finding) (fresh, old []finding.Finding) {
	fresh = []finding.Finding{}
	for _, f := range findings {
		if k.has(f) {
			old = append(old, f)
		} else {
			fresh = append(fresh, f)
		}
	}
	return fresh, old
}

// judgeBase renders only what the change touches. Each other Application takes the head's result.
func (r *repository) judgeBase(ctx context.Context) *repository {
	base := newRepository(r.comparison.Base, &checker{paths: r.paths})
	twins := map[*apptree.Application]*application{}
	for _, app := range r.applications {
		app.isTouched = r.comparison.Touches(app.Application) || r.comparison.MayTouch(app.Application)
		twins[r.earlier(app)] = app
	}
	apptree.Each(ctx, base.applications, func(app *application) {
		switch twin := twins[app.Application]; {
		case twin != nil && twin.isTouched:
			base.judge(ctx, app)
		case twin != nil:
			app.judged = twin.judged
		}
	})
	base.reportAcrossApplications()
	return base
}

func (r *repository) markKnown(base *repository) {
	r.known = knownOf(base.findings)
	earlier := map[*apptree.Application]*application{}
	for _, app := range base.applications {
		earlier[app.Application] = app
	}
	for _, app := range r.applications {
		twin := earlier[r.earlier(app)]
		switch {
		case twin == nil:
		case r.NewFieldsWritten && len(policy.Unwritten(app.Typed)) > 0:
			// The user asks for the last step of an upgrade that was merged before the base.
		case !app.isTouched:
			app.known.isAll = true
		default:
			app.known = knownOf(twin.findings)
		}
	}
}
