package helmrelease

import (
	"cmp"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/tracking"
)

// startApplication makes what the Application has whichever source renders it.
func (p *Projection) startApplication(serverSide bool) {
	p.StartApplication(p.Chart.Namespace, p.settings)
	p.finalizers, p.selfHeal = p.deletionFinalizers(), p.correctsDrift()
	p.Application.Finalizers = slices.Clone(p.finalizers)
	p.Application.Spec.SyncPolicy = &argov1.SyncPolicy{SyncOptions: p.syncOptions(serverSide), Retry: p.retry()}
	if serverSide {
		argocd.SetServerSideDiff(p.Application, true)
	}
	policy.AddRules(p.Application, p.namedDriftRules())

	p.reportInstanceLabel()
	if installsFlux(path.Base(cmp.Or(p.Chart.Name, p.Chart.URL))) {
		p.reportInstallsFlux()
	}
	if p.spec.Suspend {
		p.Findings.HoldQuietly(finding.Approximate, p.self.At("/spec/suspend"),
			"Automated sync is off while the release is suspended; a manual sync still works.")
	}
}

func (p *Projection) buildApplication(parameters []argov1.HelmParameter, serverSide bool) {
	p.startApplication(serverSide)
	p.source.Helm = p.helmSource(parameters)
	p.Application.Spec.Source = p.source.DeepCopy()
	if p.wrapper != nil {
		p.pointAtWrapper()
	} else if p.settings.ValuesFiles {
		p.moveValuesToFile()
	}
	p.holdUnwritten()
	p.ReportKept(nil, nil, p.settings)
	p.Findings.Hold(finding.NotRendered, p.Place,
		"The chart was not rendered, so there are no ignore rules and a sync may replace generated passwords. "+
			"Convert with rendering.")
}

func (p *Projection) helmSource(parameters []argov1.HelmParameter) *argov1.ApplicationSourceHelm {
	chart := p.Chart
	helm := &argov1.ApplicationSourceHelm{
		ReleaseName:             chart.ReleaseName,
		Values:                  p.valuesText,
		Parameters:              parameters,
		SkipCrds:                chart.SkipCRDs,
		SkipSchemaValidation:    chart.SkipSchemaValidation,
		PassCredentials:         chart.PassCredentials,
		IgnoreMissingValueFiles: chart.IgnoreMissingValuesFiles && len(chart.ValuesFiles) > 0,
	}
	for _, file := range chart.ValuesFiles {
		if chart.Kind == fromGit {
			// A leading slash makes Argo CD read the path from the repository's root, as Flux does.
			file = "/" + file
		}
		// Argo CD would expand a $VAR in the path.
		helm.ValueFiles = append(helm.ValueFiles, strings.ReplaceAll(file, "$", "$$"))
	}
	return helm
}

func (r *release) reportInstanceLabel() {
	if r.ApplicationName == r.Chart.ReleaseName {
		return
	}
	severity := finding.Info
	if r.settings.Tracking == tracking.Label || r.settings.Tracking == tracking.AnnotationAndLabel {
		severity = finding.Warning
	}
	r.Findings.Add(finding.InstanceLabel, severity, r.self.At("/spec/releaseName"),
		"The Application's name is not the Helm release's. A tracking method with a label overwrites "+
			"app.kubernetes.io/instance with it, and selectors such as a ServiceMonitor's stop matching. "+
			"Track by annotation, or set application.instanceLabelKey.")
}

func installsFlux(chart string) bool {
	return slices.Contains([]string{"flux2", "flux2-sync", "flux-operator", "flux-instance"}, chart)
}

func (r *release) reportInstallsFlux() {
	r.Findings.Warn(finding.InstallsFlux, r.Place,
		"The release installs Flux itself, and removing Flux's CRDs uninstalls every release that is left. "+
			"Move it last, or leave it out.")
}
