package traps

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// This file has the traps of Applications that manage other Applications.

func (c *applicationCheck) checkRoot() {
	i := slices.IndexFunc(c.object.GetFinalizers(), argocd.IsCascading)
	// On the plugin, the removal of a Kustomization is meant to remove all that it applies, as under Flux.
	if i >= 0 && c.managesApplications() && !argocd.NamesPlugin(c.object) {
		c.findings.Warn(finding.CascadingRoot, c.at(jsontree.Index("/metadata/finalizers", i)),
			"This looks like an app-of-apps root. "+
				"Deleting it deletes every child Application, and their workloads with them. Remove the finalizer.")
	}
}

// rootName matches what people call a root, or its directory. A source at the top of its repository has the directory ".".
var rootName = regexp.MustCompile(`(?:^|[-_])(?:root|apps|applications|appsets|bootstrap)$|^(?:root[-_].*|\.)$`)

func (c *applicationCheck) managesApplications() bool {
	if hasChildren, isRendered := c.related.rendersChildren[c.object]; isRendered {
		return hasChildren
	}
	if c.related.parents[c.object.GetName()] {
		return true
	}
	if resources := jsontree.Get[[]any](c.object.Object, "status", "resources"); len(resources) > 0 {
		return slices.ContainsFunc(resources, func(resource any) bool {
			return jsontree.Get[string](resource, "group") == "argoproj.io" &&
				strings.HasPrefix(jsontree.Get[string](resource, "kind"), "Application")
		})
	}
	// Add-ons go to Argo CD's own namespace too, so a name has to say that this directory is a root.
	source := c.spec.GetSource()
	_, isConverted := policy.LinkOf(c.object)
	isFolder := source.Chart == "" && !source.IsOCI() && !isConverted
	inOwnNamespace := c.spec.Destination.Namespace == cmp.Or(c.object.GetNamespace(), "argocd")
	isCalledRoot := rootName.MatchString(c.object.GetName()) || rootName.MatchString(path.Base(source.Path))
	return isFolder && inOwnNamespace && isCalledRoot
}

// checkWave reports the one cause once, at the first Application that is meant to wait.
func (c *applicationCheck) checkWave() {
	if c.object != c.related.firstToWait || c.related.Argo.ChecksApplicationHealth() {
		return
	}
	severity := finding.Warning
	if c.related.Argo.Config == nil {
		severity = finding.Info
	}
	c.findings.Add(finding.WavesDoNotWait, severity, c.at(jsontree.Child("/metadata/annotations", argocd.WaveAnnotation)),
		"The waves of Applications wait for each other only if argocd-cm has a health check for Applications, "+
			"and the input has none. Add resource.customizations.health.argoproj.io_Application.")
}

// CheckChild finds the fields of a rendered Application that Argo CD removes from it, so that its parent never stays Synced.
func CheckChild(child *unstructured.Unstructured, parent *argov1.Application, related *Related) []finding.Finding {
	var spec argov1.ApplicationSpec
	if json.Unmarshal([]byte(jsontree.Canonical(child.Object["spec"])), &spec) != nil {
		return nil
	}
	rules := argocd.RuleSet(parent.Spec.IgnoreDifferences)
	for _, global := range argocd.GlobalRules(related.Argo.Config) {
		rules = append(rules, rule.Rule(global.ResourceIgnoreDifferences))
	}
	treeOf := func(spec *argov1.ApplicationSpec) (tree any) {
		_ = json.Unmarshal([]byte(jsontree.Canonical(map[string]any{"spec": spec})), &tree) // It has just been encoded.
		return tree
	}
	var findings report.List
	compared := rules.Without(rule.AsLive(child))
	normalized := treeOf(argo.NormalizeApplicationSpec(&spec))
	has := func(tree any, pointer string) bool { return jsontree.Get[any](tree, jsontree.Split(pointer)...) != nil }
	for _, difference := range jsontree.Diff(treeOf(&spec), normalized) {
		dropped := difference.Pointer
		for !has(normalized, path.Dir(dropped)) {
			dropped = path.Dir(dropped)
		}
		if has(compared.Object, dropped) && difference.After == nil {
			findings.Warn(finding.DroppedField, report.Place{Object: finding.ObjectOf(child), Field: dropped},
				"This has only defaults, so Argo CD removes it from the Application. Its parent, %s, then stays OutOfSync. Remove it.", parent.Name)
		}
	}
	return findings
}
