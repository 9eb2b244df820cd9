package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/mapping/finding"
)

func (c *check) checkMappings() {
	firstInto := map[string]string{}
	for _, m := range c.Mappings {
		refuse := func(code, format string, args ...any) {
			c.report(code, finding.Error, finding.Object{Kind: kindProject, Name: m.ArgoProject}, "", format, args...)
		}
		before := len(c.findings)
		if err := cmp.Or(identifier.Validate(m.Org), identifier.Validate(m.Project)); err != nil {
			refuse(finding.InvalidMapping, "%s names no Harness project: %v. Use the identifiers, not the display names.", m.target(), err)
		}
		if agent := c.Agent; agent.Org != "" && m.Org != agent.Org || agent.Project != "" && m.Project != agent.Project {
			refuse(finding.OutsideScope, "The agent belongs to %s and cannot serve %s. Map inside its scope, or use an account's agent.",
				strings.TrimSuffix(agent.Org+"/"+agent.Project, "/"), m.target())
		}
		first, mapped := c.targets[m.ArgoProject]
		if mapped && first != m {
			refuse(finding.MappedTwice, "The project is mapped to %s and to %s, and Harness refuses the second. Keep one, or split the project.", first.target(), m.target())
		}
		if other := firstInto[m.target()]; other != "" && other != m.ArgoProject && c.Agent.OwnArgoCD {
			refuse(finding.ManyToOne, "%s already has Argo CD project %s, and only an agent on an existing Argo CD takes several. Give each its own Harness project.", m.target(), other)
		}
		if len(c.findings) > before || mapped {
			continue
		}
		if len(c.projects) > 0 && c.projects[m.ArgoProject] == nil {
			c.report(finding.InvalidMapping, finding.Warning, finding.Object{Kind: kindProject, Name: m.ArgoProject}, "",
				"The input has no such AppProject. Check the name.")
		}
		c.targets[m.ArgoProject], firstInto[m.target()] = m, cmp.Or(firstInto[m.target()], m.ArgoProject)
		c.plan.Mappings = append(c.plan.Mappings, m)
	}
}

// Terraform returns the plan's mappings as resources of Harness's provider. The
// agent's identifier, with its scope's prefix, is the variable harness_agent_id.
func (p Plan) Terraform() string {
	var out strings.Builder
	out.WriteString("variable \"harness_agent_id\" {\n  type        = string\n" +
		"  description = \"The GitOps agent's identifier, after account. or org. unless it is a project's\"\n}\n")
	projects := make([]string, len(p.Mappings))
	for i, m := range p.Mappings {
		projects[i] = m.ArgoProject
	}
	for i, name := range identifier.SuggestAll(projects) {
		m := p.Mappings[i]
		creates := slices.ContainsFunc(slices.Concat(p.Services, p.Environments), func(l Link) bool { return l.Org == m.Org && l.Project == m.Project })
		fmt.Fprintf(&out, `
resource "harness_platform_gitops_app_project_mapping" %s {
  agent_id                = var.harness_agent_id
  argo_project_name       = %s
  org_id                  = %s
  project_id              = %s
  auto_create_service_env = %t
}
`, hclString(name), hclString(m.ArgoProject), hclString(m.Org), hclString(m.Project), creates)
	}
	return out.String()
}

func hclString(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted.WriteString(`\` + string(r))
		case r < ' ' || r == 0x7f:
			fmt.Fprintf(&quoted, `\u%04x`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return `"` + strings.NewReplacer("${", "$${", "%{", "%%{").Replace(quoted.String()) + `"`
}
