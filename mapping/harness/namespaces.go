package harness

import (
	"strings"

	"github.com/argoproj/argo-cd/v3/util/security"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// An object outside Argo CD's namespace may be that of another Argo CD, so no advice here takes it away from where it is.

// withoutOtherArgoCDs leaves out each other namespace that has an argocd-cm, and any AppProject outside Argo CD's namespace.
// If that namespace has no AppProject, the objects are taken to be on their way there, and all stay.
func (c *checker) withoutOtherArgoCDs(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	if len(c.inAgentNamespace(kindProject)) == 0 {
		return objects
	}
	hasOwnArgoCD := map[string]bool{}
	for _, configMap := range c.byKind[kindConfigMap] {
		if argocd.IsConfig(configMap) && c.isElsewhere(configMap) {
			hasOwnArgoCD[configMap.GetNamespace()] = true
			c.findings.Inform(finding.Invisible, placeIn(configMap, ""),
				"This namespace has an Argo CD of its own, so its objects are skipped. Check it in a run of its own.")
		}
	}
	var own []*unstructured.Unstructured
	for _, object := range objects {
		switch {
		case hasOwnArgoCD[object.GetNamespace()]:
		case kindOf(object) == kindProject && c.isElsewhere(object):
			c.findings.Inform(finding.Invisible, placeIn(object, "/metadata/namespace"),
				"Argo CD reads AppProjects only in %s, so this one is skipped.", c.Agent.Namespace)
		default:
			own = append(own, object)
		}
	}
	return own
}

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
	at := placeIn(object, "/metadata/namespace")
	if c.isUnwatched(object, applicationNamespaces) {
		c.findings.Warn(finding.Invisible, at,
			"Argo CD does not watch this namespace, so it does nothing with the object. Unless another Argo CD serves it, %s.", watchRemedy)
	}
	if isSet(object) && c.isUnwatched(object, setNamespaces) {
		c.findings.Warn(finding.Invisible, at,
			"Argo CD does not watch this namespace for ApplicationSets. Unless another Argo CD serves it, add it to "+
				"applicationsetcontroller.namespaces in argocd-cmd-params-cm. That controller then starts only if its SCM providers "+
				"are limited or off, so see to that before you restart it.")
	}
}

const watchRemedy = "add it to application.namespaces in argocd-cmd-params-cm, " +
	"and restart Argo CD's application controller and server; the agent has to watch it too"

// watchSetting says where one of Argo CD's controllers gets the namespaces that it watches.
type watchSetting struct{ controller, flag, variable, parameter string }

var (
	applicationNamespaces = watchSetting{
		controller: "application-controller", flag: "--application-namespaces",
		variable: "ARGOCD_APPLICATION_NAMESPACES", parameter: "application.namespaces",
	}
	setNamespaces = watchSetting{
		controller: "applicationset-controller", flag: "--applicationset-namespaces",
		variable: "ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES", parameter: "applicationsetcontroller.namespaces",
	}
)

// isUnwatched is false if the input does not show the setting.
func (c *checker) isUnwatched(object *unstructured.Unstructured, setting watchSetting) bool {
	list, isKnown := c.watchedNamespaces(setting)
	var patterns []string
	for pattern := range strings.SplitSeq(list, ",") {
		patterns = append(patterns, strings.TrimSpace(pattern))
	}
	return isKnown && !security.IsNamespaceEnabled(object.GetNamespace(), c.Agent.Namespace, patterns)
}

// watchedNamespaces returns the list that the controller runs with, or else the one in its ConfigMap.
func (c *checker) watchedNamespaces(setting watchSetting) (list string, isKnown bool) {
	controllers := c.containersThat(func(each container) bool {
		return each.isArgoCD() && strings.HasSuffix(each.workload.GetName(), setting.controller)
	})
	if len(controllers) == 0 {
		return c.argo.Parameters[setting.parameter], c.argo.Parameters != nil
	}
	if list := controllers[0].flag(setting.flag); list != "" {
		return list, true
	}
	env, isWhole := c.environmentOf(controllers[0])
	return env.known(setting.variable), isWhole && !strings.Contains(env[setting.variable], unknownValue)
}
