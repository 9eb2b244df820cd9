package harness

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// container is one container of a Deployment or a StatefulSet.
type container struct {
	workload *unstructured.Unstructured
	// pointer leads to it in the workload.
	pointer string
	spec    map[string]any
}

// readContainers skips a workload that is scaled to zero.
func (c *checker) readContainers() {
	const containers = "/spec/template/spec/containers"
	for _, workload := range slices.Concat(c.inAgentNamespace(kindDeployment), c.inAgentNamespace(kindStatefulSet)) {
		if jsontree.Canonical(jsontree.Get[any](workload.Object, "spec", "replicas")) == "0" {
			continue
		}
		for i, spec := range jsontree.Get[[]any](workload.Object, jsontree.Split(containers)...) {
			c.containers = append(c.containers, container{workload, jsontree.Index(containers, i), jsontree.Get[map[string]any](spec)})
		}
	}
}

func (c *checker) containersThat(fits func(container) bool) []container {
	return slices.DeleteFunc(slices.Clone(c.containers), func(each container) bool { return !fits(each) })
}

// image returns the last segment of the image's name, which stays the same in a mirror, and its tag.
func (c container) image() (name, tag string) {
	reference, _, _ := strings.Cut(jsontree.Get[string](c.spec, "image"), "@")
	name, tag, _ = strings.Cut(path.Base(reference), ":")
	return name, tag
}

func (c container) isAgent() bool {
	name, _ := c.image()
	return strings.HasSuffix(name, "gitops-agent")
}

func (c container) isArgoCD() bool {
	name, _ := c.image()
	return name == "argocd" || name == "argo-cd"
}

func (c container) isRepoServer() bool { return strings.HasSuffix(c.workload.GetName(), "repo-server") }

// versionIn returns the version in the tag of the first container that has one, or "".
func versionIn(containers []container) string {
	for _, each := range containers {
		_, tag := each.image()
		if parsed, err := version.ParseGeneric(tag); err == nil {
			return parsed.String()
		}
	}
	return ""
}

// environment has a container's variables. One whose value the input does not show has unknownValue.
type environment map[string]string

// unknownValue holds a character that no variable can.
const unknownValue = "\x00"

// known returns a variable's value, or "" if that is not known.
func (e environment) known(name string) string {
	if strings.Contains(e[name], unknownValue) {
		return ""
	}
	return strings.TrimSpace(e[name])
}

var variableUse = regexp.MustCompile(`\$\(\w+\)`)

// expand fills in earlier variables, as Kubernetes does. The result holds unknownValue if one of them has it.
func (e environment) expand(text string) string {
	return variableUse.ReplaceAllStringFunc(text, func(use string) string {
		if value, found := e[strings.Trim(use, "$()")]; found {
			return value
		}
		return use
	})
}

// flag returns the value that the container's command line gives a flag, or "".
func (c container) flag(name string) string {
	var words []string
	for _, word := range slices.Concat(jsontree.Get[[]any](c.spec, "command"), jsontree.Get[[]any](c.spec, "args")) {
		words = append(words, strings.SplitN(jsontree.Get[string](word), "=", 2)...)
	}
	if i := slices.Index(words, name); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}

// environmentOf also reports whether the input has each ConfigMap from which the container takes all keys.
func (c *checker) environmentOf(of container) (env environment, isWhole bool) {
	env, isWhole = environment{}, true
	for _, source := range jsontree.Get[[]any](of.spec, "envFrom") {
		name := jsontree.Get[string](source, "configMapRef", "name")
		data, found := c.configMap(name)
		isWhole = isWhole && (found || name == "")
		for key, value := range data {
			env[jsontree.Get[string](source, "prefix")+key] = value
		}
	}
	for _, variable := range jsontree.Get[[]any](of.spec, "env") {
		name, reference := jsontree.Get[string](variable, "name"), jsontree.Get[any](variable, "valueFrom", "configMapKeyRef")
		data, found := c.configMap(jsontree.Get[string](reference, "name"))
		switch {
		case jsontree.Get[any](variable, "valueFrom") == nil:
			env[name] = env.expand(jsontree.Get[string](variable, "value"))
		case found:
			env[name] = data[jsontree.Get[string](reference, "key")]
		default:
			env[name] = unknownValue
		}
	}
	return env, isWhole
}

func (c *checker) configMap(name string) (data map[string]string, found bool) {
	for _, configMap := range c.byKind[kindConfigMap] {
		if name != "" && configMap.GetName() == name && !c.isElsewhere(configMap) {
			return argocd.Texts(configMap, "data"), true
		}
	}
	return nil, false
}

// agentConfigMap returns the ConfigMap that configures an agent, or nil. Its name is the user's choice, so it goes by the keys.
func (c *checker) agentConfigMap() *unstructured.Unstructured {
	isAgentKey := func(key string) bool { return strings.HasPrefix(key, "GITOPS_AGENT_") }
	for _, configMap := range c.inAgentNamespace(kindConfigMap) {
		if slices.ContainsFunc(jsontree.Keys(argocd.Texts(configMap, "data")), isAgentKey) {
			return configMap
		}
	}
	return nil
}

// readAgentEnvironment also takes the agent's scope from there, unless the options give one.
func (c *checker) readAgentEnvironment() {
	c.agentEnv = environment{}
	agents := c.containersThat(container.isAgent)
	namesConfigMap := len(agents) > 0 && len(jsontree.Get[[]any](agents[0].spec, "envFrom")) > 0
	if configMap := c.agentConfigMap(); configMap != nil && !namesConfigMap {
		c.agentEnv = argocd.Texts(configMap, "data")
	}
	if len(agents) > 0 {
		own, _ := c.environmentOf(agents[0])
		maps.Copy(c.agentEnv, own)
	}
	if org := c.agentEnv.known("GITOPS_ORG_IDENTIFIER"); c.Agent.Org == "" && !c.Agent.Account && org != "" {
		c.Agent.Org, c.Agent.Project = org, c.agentEnv.known("GITOPS_PROJECT_IDENTIFIER")
	}
}
