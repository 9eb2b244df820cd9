package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/identifier"
)

// terraformHeader names the provider, since Terraform would look for hashicorp/harness.
// The version is the first that has auto_create_service_env.
const terraformHeader = `terraform {
  required_providers {
    harness = {
      source  = "harness/harness"
      version = ">= 0.39.5"
    }
  }
}

variable "harness_agent_id" {
  type        = string
  description = "The GitOps agent's identifier, after account. or org. unless it is a project's"
}
`

// Terraform returns the plan's mappings as resources of Harness's provider. The
// agent's identifier, with its scope's prefix, is the variable harness_agent_id.
func (p Plan) Terraform() string {
	var out strings.Builder
	out.WriteString(terraformHeader)
	projects := make([]string, len(p.Mappings))
	for i, m := range p.Mappings {
		projects[i] = m.ArgoProject
	}
	links := slices.Concat(p.Services, p.Environments)
	for i, resourceName := range identifier.SuggestAll(projects) {
		m := p.Mappings[i]
		hasLinks := slices.ContainsFunc(links, func(l Link) bool { return l.Org == m.Org && l.Project == m.Project })
		fmt.Fprintf(&out, `
resource "harness_platform_gitops_app_project_mapping" %s {
  agent_id                = var.harness_agent_id
  argo_project_name       = %s
  org_id                  = %s
  project_id              = %s
  auto_create_service_env = %t
}
`, hclString(resourceName), hclString(m.ArgoProject), hclString(m.Org), hclString(m.Project), hasLinks)
	}
	return out.String()
}

// hclString quotes a string for Terraform, so that nothing in it starts an interpolation or a directive.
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
