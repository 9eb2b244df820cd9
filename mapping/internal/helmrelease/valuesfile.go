package helmrelease

import (
	"path"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/naming"
)

// valuesRef is the name under which an Application's second source lends its files to the first.
const valuesRef = "values"

// ValuesFile returns the path, in the output directory, of the file for an Application's values.
func ValuesFile(application string) string { return path.Join("values", application+".yaml") }

// moveValuesToFile gives the Application the output directory as a second source, with its values in a file there.
func (p *Projection) moveValuesToFile() {
	if obstacle, setting := p.valuesFileObstacle(); obstacle != "" {
		p.Findings.Warn(finding.Approximate, p.self.At("/spec/values").See(setting), "The values stay in the Application. %s", obstacle)
		return
	}
	git, name := p.settings.Git, ValuesFile(p.ApplicationName)
	p.Files = map[string][]byte{name: []byte(p.valuesOrEmpty())}
	p.rewordImageMarkers(name)

	chart := p.Application.Spec.Source
	chart.Helm.Values = ""
	// As the last file it wins over the others, as the values did. Argo CD would expand a $VAR in the path.
	escaped := strings.ReplaceAll(path.Join(git.Path, name), "$", "$$")
	chart.Helm.ValueFiles = append(chart.Helm.ValueFiles, "$"+valuesRef+"/"+escaped)
	p.Application.Spec.Source = nil
	p.Application.Spec.Sources = argov1.ApplicationSources{
		*chart, {RepoURL: git.URL, TargetRevision: git.Revision, Ref: valuesRef},
	}
}

// rewordImageMarkers says what is left to do, now that the markers are in a file.
func (m *mergedValues) rewordImageMarkers(file string) {
	for i, f := range m.Findings {
		isInValues := jsontree.Within(f.Field, "/spec/values") || f.Object.Kind == "ConfigMap"
		if f.Code == finding.ImageMarker && isInValues && strings.Contains(m.valuesText, "$imagepolicy") {
			m.Findings[i].Setting = ""
			m.Findings[i].Message = "Flux's image automation updates this value. The markers that stood in the values are now in " +
				path.Dir(file) + "/ of the output directory, so let the automation's update.path cover that. " +
				"A value that came from a variable or a transformer needs another updater, such as Renovate."
		}
	}
}

// valuesFileObstacle says why the values cannot be in a file, or returns "".
func (p *Projection) valuesFileObstacle() (string, finding.Setting) {
	git := p.settings.Git
	sharesRepository := p.Chart.Kind == fromGit && naming.CanonicalURL(p.Chart.URL) == naming.CanonicalURL(git.URL)
	willBePinned := p.pins() && p.Chart.Floating
	switch {
	case p.source.Helm.IgnoreMissingValueFiles:
		return "The release ignores missing values files, so Argo CD would deploy the chart's defaults if this one went missing.", ""
	case sharesRepository && (p.source.TargetRevision != git.Revision || willBePinned):
		return "The chart is in the same repository as the output, and Argo CD refuses two revisions of one repository. " +
			"Give the output the chart's revision.", finding.SetGitRevision
	}
	return "", ""
}

func (m *mergedValues) valuesOrEmpty() string {
	if m.valuesText == "" {
		return "{}\n"
	}
	return m.valuesText
}
