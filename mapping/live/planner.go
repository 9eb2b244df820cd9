package live

import (
	"errors"
	"io/fs"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// planner knows one release, or one Kustomization, as it was last read, and decides from that what a step has to do.
// It makes no request, so none of its methods takes a context.
type planner struct {
	*run
	kind schema.GroupKind
	key  types.NamespacedName
	// desired is the Application in the directory. If its record is unreadable, problem says why.
	desired *argov1.Application
	record  *outdir.Record
	problem error

	// original is the Flux object. It and application are nil if the cluster has none. foreign is set if
	// the Application's name is taken by one that is not this release's.
	original    *unstructured.Unstructured
	application *argov1.Application
	foreign     error
	loaded      bool

	findings report.List
}

func (p *planner) checkRecord() {
	at := report.File(p.fileOfApplication(), 0)
	switch {
	case errors.Is(p.problem, fs.ErrNotExist):
		p.findings.Block(finding.InvalidInput, at,
			"The directory has no record of this release, as is so if an earlier argobridge wrote it. "+
				"Convert again into the same directory; the Application keeps its name.")
	case p.problem != nil:
		p.findings.Block(finding.InvalidInput, at, "%v. Convert again into the same directory.", p.problem)
	}
}

func (p *planner) state() State {
	_, hasFence := p.fence()
	reached, hasProgress := p.progress()
	switch {
	case !p.loaded || p.original == nil && p.application == nil && !p.record.IsIdle():
		return StateUnknown
	case p.application != nil && hasDamagedMark[progress](p.application):
		return StateStarting
	case p.original == nil && !hasProgress:
		return StateFinished
	case p.original == nil || reached.Finishing && p.isFenced():
		return StateFinishing
	case p.isFenced() && (reached.Synced || p.record.IsIdle()):
		return StateStarted
	case hasProgress || hasFence && !p.isUndone():
		return StateStarting
	}
	return StateFlux
}

func (p *planner) atOriginal(field string) report.Place {
	return report.Place{
		Object: finding.Object{Kind: p.kind.Kind, Namespace: p.key.Namespace, Name: p.key.Name}, Field: field,
	}
}

// name returns the Flux object's kind, namespace and name.
func (p *planner) name() string { return p.atOriginal("").Object.String() }

func (p *planner) atApplication(field string) report.Place {
	object := finding.Object{Kind: "Application", Namespace: p.desired.Namespace, Name: p.desired.Name}
	return report.Place{Object: object, Field: field}
}

// refused reports whether a finding that nobody has accepted stands in the way.
func (p *planner) refused() bool {
	p.applyAcceptances()
	return finding.Blocked(p.findings)
}

func (p *planner) applyAcceptances() {
	for i, f := range p.findings {
		if f.Effect == finding.Blocks && p.accepts(f) {
			f.Severity, f.Effect, f.Message = finding.Warning, finding.Informs, f.Message+" This was accepted."
			p.findings[i] = f
		}
	}
}

func (p *planner) accepts(f finding.Finding) bool {
	return slices.ContainsFunc(p.acceptances, func(a acceptance) bool { return a.covers(p.key, f) })
}

// acceptsOfApplication reports whether a finding about the Application is accepted, so that no wait for it is needed.
func (p *planner) acceptsOfApplication(code string) bool {
	return p.accepts(finding.Finding{Code: code, Object: p.atApplication("").Object})
}
