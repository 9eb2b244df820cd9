package harness

import (
	"strings"

	"github.com/argoproj/argo-cd/v3/util/security"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/mapping/finding"
)

// An object outside Argo CD's namespace may be that of another Argo CD, so no advice here takes it away from where it is.

// checkNamespace reports whether Argo CD reads a Secret or a ConfigMap where it is.
func (c *checker) checkNamespace(object *unstructured.Unstructured) bool {
	if !c.isElsewhere(object) {
		return true
	}
	remedy := "copy it there, under a name that no Secret has"
	switch kindOf(object) {
	case kindConfigMap:
		remedy = "add its entries to the ConfigMap of that name there, which has entries of its own to keep"
	case kindCluster:
		remedy += ", unless Argo CD has that cluster already. ApplicationSets with a cluster generator then deploy to it"
	}
	c.findings.Warn(finding.Invisible, placeIn(object, "/metadata/namespace"),
		"Argo CD reads such an object only in %s, so this one has no effect on it. If it is meant to have one, %s.",
		c.Agent.Namespace, remedy)
	return false
}

// checkWatched reports an Application or a set in a namespace that Argo CD does not look at.
func (c *checker) checkWatched(object *unstructured.Unstructured) {
	if !c.isElsewhere(object) {
		return
	}
	list, isKnown := c.watchedNamespaces()
	var patterns []string
	for pattern := range strings.SplitSeq(list, ",") {
		patterns = append(patterns, strings.TrimSpace(pattern))
	}
	if isKnown && !security.IsNamespaceEnabled(object.GetNamespace(), c.Agent.Namespace, patterns) {
		c.findings.Warn(finding.Invisible, placeIn(object, "/metadata/namespace"),
			"Argo CD does not watch this namespace, so it does nothing with the object. Unless another Argo CD serves it, %s.", watchRemedy)
	}
}

const watchRemedy = "add it to application.namespaces in argocd-cmd-params-cm, " +
	"and restart Argo CD's application controller and server; the agent has to watch it too"

// watchedNamespaces returns the list that the application controller runs with, or else the one in its ConfigMap.
func (c *checker) watchedNamespaces() (list string, isKnown bool) {
	const variable = "ARGOCD_APPLICATION_NAMESPACES"
	controllers := c.containersThat(container.isApplicationController)
	if len(controllers) == 0 {
		return c.argo.Parameters["application.namespaces"], c.argo.Parameters != nil
	}
	if list := controllers[0].flag("--application-namespaces"); list != "" {
		return list, true
	}
	env, isWhole := c.environmentOf(controllers[0])
	return env.known(variable), isWhole && !strings.Contains(env[variable], unknownValue)
}
