package forecast

import (
	"slices"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/resource"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// State is an Application at one revision, and what it renders there.
type State struct {
	Application *argov1.Application
	Server      reposerver.Environment
	Objects     []*manifest.Object
	Varying     []analysis.Varying
}

// item is one rendered object.
type item struct {
	*manifest.Object
	varying []analysis.Varying
	of      *State
}

// items returns the objects that take part in a sync, and those of them that have a name by their key.
func (s *State) items() (all []*item, byKey map[manifest.Key]*item) {
	byKey = map[manifest.Key]*item{}
	if s == nil {
		return nil, byKey
	}
	for _, o := range manifest.Distinct(s.Objects) {
		all = append(all, &item{Object: o, of: s})
		// A chart may have an object both as a hook and as itself.
		if o.Name != "" && (byKey[o.Key] == nil || o.Role() == manifest.Resource) {
			byKey[o.Key] = all[len(all)-1]
		}
	}
	for _, field := range s.Varying {
		if one := byKey[field.Object]; one != nil {
			one.varying = append(one.varying, field)
		}
	}
	return all, byKey
}

func (i *item) isHook() bool { return i.Role() == manifest.SyncHook }

// hasOption reports whether the object or its Application has a sync option.
func (i *item) hasOption(option string) bool {
	return i.HasSyncOption(option) || argocd.HasOption(i.of.Application, option)
}

// rules returns those that match the object.
func (i *item) rules() rule.Set {
	all := argocd.RuleSet(i.of.Application.Spec.IgnoreDifferences)
	for _, global := range argocd.GlobalRules(i.of.Server.Argo.Config) {
		all = append(all, rule.Rule(global.ResourceIgnoreDifferences))
	}
	if annotated, found := rule.OfAnnotation(i.Placed()); found && i.of.Server.Version.AtLeast(3, 6) {
		all = append(all, annotated)
	}
	return slices.DeleteFunc(all, func(r rule.Rule) bool { return !r.Matches(rule.ID(i.Key)) })
}

func (i *item) respectsRules() bool {
	return !i.isHook() && argocd.HasOption(i.of.Application, argocd.RespectIgnoreDifferences)
}

// keeps reports whether a sync leaves the live value of a field. A plugin names only those that it keeps.
func (i *item) keeps(field analysis.Varying) bool {
	return i.of.Application.Spec.GetSource().Plugin != nil || i.respectsRules() && i.rules().Covers(i.Placed(), field.Field).Kept
}

// counterpart returns the same generated field in this revision of the object.
func (i *item) counterpart(field analysis.Varying) (analysis.Varying, bool) {
	at := slices.IndexFunc(i.varying, func(own analysis.Varying) bool { return own.Path == field.Path })
	if at < 0 {
		return analysis.Varying{}, false
	}
	return i.varying[at], true
}

func (i *item) place(field string) report.Place {
	return report.Place{Object: i.Ref(), Field: field, File: i.Template}
}

// waitsFor says why the Application does not sync by itself, or returns "".
func (s *State) waitsFor() string {
	if policy := s.Application.Spec.SyncPolicy; policy == nil || !policy.IsAutomatedSyncEnabled() {
		return "a manual sync"
	}
	return ""
}

// prunes takes a manual sync to prune, since the person may ask for that.
func (s *State) prunes() bool {
	return s.waitsFor() != "" || s.Application.Spec.SyncPolicy.Automated.GetPrune()
}

// hasOptionFor reports whether the Application gives a live object a sync option that the object's annotation does not decide.
func (s *State) hasOptionFor(live *item, name, value string) bool {
	own := resource.GetAnnotationOptionValue(live.Placed(), manifest.SyncOptionsAnnotation, name)
	if own != nil {
		return *own == value
	}
	return s.Server.Version.AtLeast(3, 4) && argocd.HasOption(s.Application, name+"="+value)
}
