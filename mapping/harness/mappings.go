package harness

import (
	"cmp"
	"strings"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// checkMappings takes the mappings in order, as Harness would, and puts those that it accepts into the plan.
func (c *checker) checkMappings() {
	// firstInto has, for each Harness project, the Argo CD project that was mapped to it first.
	firstInto := map[string]string{}
	for _, m := range c.Mappings {
		at := report.Place{Object: finding.Object{Kind: kindProject, Name: m.ArgoProject}}
		target := m.harnessProject()
		refusals := c.refusalsOf(m, at, firstInto[target])
		c.findings = append(c.findings, refusals...)
		_, isRepeat := c.accepted[m.ArgoProject]
		if len(refusals) > 0 || isRepeat {
			continue
		}
		if c.lacksProject(m.ArgoProject) {
			c.findings.Warn(finding.InvalidMapping, at, "The input has no such AppProject. Check the name.")
		}
		c.accepted[m.ArgoProject] = m
		firstInto[target] = cmp.Or(firstInto[target], m.ArgoProject)
		c.plan.Mappings = append(c.plan.Mappings, m)
	}
}

// refusalsOf returns every reason for which Harness refuses the mapping.
// The occupant is the Argo CD project that is in its Harness project already, or "".
func (c *checker) refusalsOf(m Mapping, at report.Place, occupant string) report.List {
	var refusals report.List
	target := m.harnessProject()
	if err := cmp.Or(identifier.Validate(m.Org), identifier.Validate(m.Project)); err != nil {
		refusals.Fail(finding.InvalidMapping, at,
			"%s names no Harness project: %v. Use the identifiers, not the display names.", target, err)
	}
	if !c.Agent.serves(m) {
		refusals.Fail(finding.OutsideScope, at,
			"The agent belongs to %s and cannot serve %s. Map inside its scope, or use an account's agent.",
			c.Agent.scope(), target)
	}
	if earlier, mapped := c.accepted[m.ArgoProject]; mapped && earlier != m {
		refusals.Fail(finding.MappedTwice, at,
			"The project is mapped to %s and to %s, and Harness refuses the second. Keep one, or split the project.",
			earlier.harnessProject(), target)
	}
	isShared := occupant != "" && occupant != m.ArgoProject
	if isShared && c.Agent.OwnArgoCD {
		refusals.Fail(finding.ManyToOne, at,
			"%s already has Argo CD project %s, and only an agent on an existing Argo CD takes several. "+
				"Give each its own Harness project.", target, occupant)
	}
	return refusals
}

// serves reports whether the mapping's Harness project is within the agent's scope.
func (a Agent) serves(m Mapping) bool {
	orgFits := a.Org == "" || a.Org == m.Org
	projectFits := a.Project == "" || a.Project == m.Project
	return orgFits && projectFits
}

// scope returns "account", "ORG" or "ORG/PROJECT".
func (a Agent) scope() string {
	return cmp.Or(strings.TrimSuffix(a.Org+"/"+a.Project, "/"), "account")
}
