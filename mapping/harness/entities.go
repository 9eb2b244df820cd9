package harness

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/naming"
)

func (c *check) addEntity(object *unstructured.Unstructured) {
	entity := Entity{Kind: kindOf(object), Name: object.GetName(), HarnessName: object.GetName()}
	field, visible := "", true
	var generated map[string][]string
	switch entity.Kind {
	case kindApplication, kindApplicationSet:
		template := templateOf(object)
		field = template + "/spec/project"
		entity.ArgoProject = jsontree.Get[string](object.Object, jsontree.Split(field)...)
		if namespace := object.GetNamespace(); namespace != "" && namespace != c.Agent.Namespace {
			entity.HarnessName = namespace + "/" + entity.Name
		}
		generated = c.checkLabels(object, &entity)
		c.checkPermitted(object, entity.ArgoProject)
		if entity.Kind == kindApplication && c.Agent.OwnArgoCD && len(entity.HarnessName) > validation.LabelValueMaxLength {
			c.report(finding.LongName, finding.Warning, finding.ObjectOf(object), "/metadata/name",
				"Harness's own Argo CD tracks by a label, which holds 63 characters, so a sync will fail. Shorten the name, or track by annotation.")
		}
	case kindRepository, kindCluster:
		entity.ArgoProject, field = secretKey(object, "project"), "/data/project"
		if entity.HarnessName = secretKey(object, "name"); entity.HarnessName == "" {
			visible = false
			c.report(finding.Invisible, finding.Warning, finding.ObjectOf(object), "/data/name", "The Secret has no key name, so Harness will not show it. Add one.")
		}
		if namespace := object.GetNamespace(); namespace != "" && namespace != c.Agent.Namespace {
			visible = false
			c.report(finding.Invisible, finding.Warning, finding.ObjectOf(object), "/metadata/namespace", "Argo CD reads such Secrets only in %s. Move it there.", c.Agent.Namespace)
		}
		if entity.Kind == kindRepository {
			entity.HarnessName = naming.RepositoryStem(secretKey(object, "url")) + "_*"
		}
	default:
		return
	}
	if target, mapped := c.targets[entity.ArgoProject]; mapped && visible {
		entity.Org, entity.Project = target.Org, target.Project
		for _, id := range append(generated[identifier.ServiceLabel], entity.Service) {
			c.plan.Services = addLink(c.plan.Services, target, id, c.Services)
		}
		for _, id := range append(generated[identifier.EnvironmentLabel], entity.Environment) {
			c.plan.Environments = addLink(c.plan.Environments, target, id, c.Environments)
		}
	} else if !mapped {
		c.reportUnmapped(object, field, entity.ArgoProject)
	}
	c.plan.Entities = append(c.plan.Entities, entity)
}

func (c *check) reportUnmapped(object *unstructured.Unstructured, field, project string) {
	switch {
	case project == "" && secretKey(object, "server") == "https://kubernetes.default.svc":
		// The local cluster takes the agent's scope.
	case project == "":
		c.report(finding.Invisible, finding.Warning, finding.ObjectOf(object), field, "The object has no project, so Harness will not show it. Give it one that is mapped.")
	case isTemplated(project):
		c.report(finding.Invisible, finding.Info, finding.ObjectOf(object), field, "The project is a template. Each project that it yields has to be mapped.")
	case len(c.Mappings) > 0:
		c.report(finding.Invisible, finding.Warning, finding.ObjectOf(object), field,
			"Argo CD project %s has no mapping that works, so Harness will not show the object. Map it to a Harness organization and project.", project)
	}
}

func addLink(links []Link, target Mapping, id string, existing []string) []Link {
	link := Link{Org: target.Org, Project: target.Project, ID: id}
	// A scoped one cannot be created, only linked.
	link.Exists = strings.Contains(id, ".") || slices.Contains(existing, id) || slices.Contains(existing, target.target()+"/"+id)
	if id == "" || slices.Contains(links, link) {
		return links
	}
	return append(links, link)
}

// templateOf returns the pointer to the Application in an object: itself, or an ApplicationSet's template.
func templateOf(object *unstructured.Unstructured) string {
	if object.GetKind() == kindApplicationSet {
		return "/spec/template"
	}
	return ""
}

func isTemplated(text string) bool { return strings.Contains(text, "{{") }

func secretKey(secret *unstructured.Unstructured, key string) string {
	if value := jsontree.Get[string](secret.Object, "stringData", key); value != "" {
		return value
	}
	decoded, _ := base64.StdEncoding.DecodeString(jsontree.Get[string](secret.Object, "data", key)) // as good as absent
	return strings.TrimSpace(string(decoded))
}

// checkExpressions reports the secret expressions that Harness will leave as they are.
func (c *check) checkExpressions(object *unstructured.Unstructured) {
	jsontree.Walk(object.Object, "", func(pointer string, value any) {
		text, _ := value.(string)
		if jsontree.Within(pointer, "/status") || strings.HasSuffix(pointer, "last-applied-configuration") {
			return // copies of the spec
		}
		encoded := false
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && object.GetKind() == "Secret" && jsontree.Within(pointer, "/data") {
			text, encoded = string(decoded), true
		}
		if !strings.Contains(text, "<") {
			return
		}
		for _, e := range identifier.FindSecretExpressions(object.GetKind(), text) {
			report := func(severity finding.Severity, message string) {
				c.report(finding.SecretExpression, severity, finding.ObjectOf(object), pointer, "%s", message)
			}
			switch outside := errors.Is(e.Err, identifier.ErrOutsideSecret); {
			case outside && strings.Contains(pointer, "/plugin/"):
				report(finding.Info, "The secret expression goes to a plugin. It resolves only if it ends up in a Secret, and is not base64-encoded.")
			case outside && strings.Contains(pointer, "/helm/"):
				report(finding.Error, "The secret expression will stay as it is: Harness resolves it in a plugin, and a source with helm cannot have one. "+
					"Use argocd-harness-plugin with HELM_ARGS.")
			case outside:
				report(finding.Error, "The secret expression will stay as it is: Harness resolves them only in Secrets. Move it into one.")
			case e.Err != nil:
				report(finding.Error, "It will stay as it is: "+e.Err.Error()+". Mend it.")
			case c.Agent.predatesExpressions():
				report(finding.Error, "The secret expression will stay as it is: agents resolve them from version 0.105. Upgrade the agent.")
			case encoded:
				report(finding.Error, "The secret expression is base64-encoded, so Harness will not see it. Move it to stringData.")
			}
		}
	})
}
