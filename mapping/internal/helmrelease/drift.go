package helmrelease

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxkustomize "github.com/fluxcd/pkg/apis/kustomize"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

func (s *syncSettings) correctsDrift() bool {
	return s.spec.DriftDetection != nil && s.spec.DriftDetection.Mode == helmv2.DriftDetectionEnabled
}

// driftIgnore is one entry of driftDetection.ignore.
type driftIgnore struct {
	field  string
	paths  []string
	target manifest.Selector
}

func (s *syncSettings) driftIgnores() []driftIgnore {
	if cmp.Or(s.spec.DriftDetection, &helmv2.DriftDetection{}).GetMode() == helmv2.DriftDetectionDisabled {
		return nil
	}
	var ignores []driftIgnore
	for i, rule := range s.spec.DriftDetection.Ignore {
		ignores = append(ignores, driftIgnore{
			field:  jsontree.Index("/spec/driftDetection/ignore", i),
			paths:  slices.Clone(rule.Paths),
			target: manifest.Selector(*cmp.Or(rule.Target, &fluxkustomize.Selector{})),
		})
	}
	return ignores
}

// namedDriftRules maps the entries whose target Argo CD can express, and reports on all.
func (s *syncSettings) namedDriftRules() []argov1.ResourceIgnoreDifferences {
	if d := s.spec.DriftDetection; d != nil && len(d.Ignore) > len(s.driftIgnores()) {
		s.Findings.Warn(finding.Approximate, s.self.At("/spec/driftDetection/ignore"),
			"With drift detection off these entries do nothing, and as rules they would hold back upgrades. "+
				"Set the mode to warn to have them mapped; otherwise their drift shows as OutOfSync.")
	}
	var rules []argov1.ResourceIgnoreDifferences
	for _, ignore := range s.driftIgnores() {
		if _, err := ignore.target.Matcher(); err != nil {
			s.Findings.Block(finding.InvalidInput, s.self.At(ignore.field+"/target"), "A pattern or a selector of the target is not valid.")
			continue
		}
		if slices.Contains(ignore.paths, "") {
			s.Findings.Warn(finding.NoEquivalent, s.self.At(ignore.field+"/paths"),
				"Argo CD cannot ignore the drift of a whole object and still upgrade it, so its drift will show. "+
					"Name the fields that drift.")
		}
		pointers, t := ignore.pointers(), ignore.target
		if len(pointers) == 0 {
			continue
		}
		message := "Argo CD ignores these fields on upgrades too, so a real change to them is neither shown nor applied."
		if ignore.isLiteral() {
			rules = append(rules, argov1.ResourceIgnoreDifferences{
				Group: cmp.Or(t.Group, "*"), Kind: cmp.Or(t.Kind, "*"), Name: t.Name, Namespace: t.Namespace,
				JSONPointers: pointers,
			})
		} else {
			message += " It has no patterns or selectors, so there is a rule for each matching object of the render, and none without one."
		}
		s.Findings.Warn(finding.Approximate, s.self.At(ignore.field), "%s", message)
	}
	return rules
}

// selectedDriftRules maps the other entries, with a rule for each object that they match.
func (s *syncSettings) selectedDriftRules(objects []*manifest.Object) []argov1.ResourceIgnoreDifferences {
	var rules []argov1.ResourceIgnoreDifferences
	for _, ignore := range s.driftIgnores() {
		matches, err := ignore.target.Matcher()
		if err != nil || ignore.isLiteral() || len(ignore.pointers()) == 0 {
			continue
		}
		for _, o := range objects {
			if o.Role() == manifest.Resource && o.Name != "" && matches(o) {
				rule := argov1.ResourceIgnoreDifferences{Group: o.Group, Kind: o.Kind, Name: o.Name, JSONPointers: ignore.pointers()}
				if o.KnownNamespaced() {
					rule.Namespace = o.Namespace
				}
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

func (d driftIgnore) pointers() []string {
	return slices.DeleteFunc(slices.Clone(d.paths), func(pointer string) bool { return pointer == "" })
}

// isLiteral takes a dot for a dot, as the author of "cert-manager.io" did.
func (d driftIgnore) isLiteral() bool {
	t := d.target
	names := strings.ReplaceAll(t.Group+t.Kind+t.Name+t.Namespace, ".", "")
	return t.LabelSelector+t.AnnotationSelector == "" && regexp.QuoteMeta(names) == names
}
