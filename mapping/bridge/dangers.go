package bridge

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/forecast"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// heldChangesAnnotation lists the dangerous changes for which an upgrade is held, one on each line. Without it, the next
// conversion into the same directory would take the held Application for the deployed one, and lift the hold.
const heldChangesAnnotation = "argobridge.github.io/held-changes"

// upgrade is a release whose Application exists, and has been synced.
type upgrade struct {
	release *mapping.Release
	server  reposerver.Environment
	deployed
	opts Options
}

// isUpgrade reports whether Argo CD may have deployed an earlier state of the release.
func isUpgrade(release *mapping.Release, opts Options) bool {
	existing := release.Existing
	if existing == nil || release.Application == nil || opts.Sync == mapping.SyncAdopt {
		return false
	}
	// A file has no status. A live Application has a history once it has synced.
	return existing.UID == "" && existing.Status.ReconciledAt == nil || len(existing.Status.History) > 0
}

// keepRestartParameters comes before the render, since to drop one would restart Pods.
func keepRestartParameters(release *mapping.Release) {
	if release.Existing == nil {
		return
	}
	helm := cmp.Or(release.Existing.Spec.GetSource().Helm, &argov1.ApplicationSourceHelm{})
	setParameters(release.Application, slices.DeleteFunc(slices.Clone(helm.Parameters), func(p argov1.HelmParameter) bool {
		return !forecast.IsRestartParameter(p)
	}))
}

func setParameters(application *argov1.Application, parameters []argov1.HelmParameter) {
	for _, parameter := range parameters {
		if helm := application.Spec.GetSourcePtrByIndex(0).Helm; helm != nil {
			helm.AddParameter(parameter)
		}
	}
}

// guard restarts the Pods that would miss their restart, and holds the release for what must not happen unasked.
func (u upgrade) guard(ctx context.Context) {
	// A field that is held until it is written has its own steps.
	findings := slices.DeleteFunc(u.forecast(ctx), func(danger finding.Finding) bool {
		isSame := func(f finding.Finding) bool { return policy.IsAboutUnwritten(f) && f.Object == danger.Object }
		return (danger.Code == finding.NewPassword || danger.Code == finding.HiddenChange) && slices.ContainsFunc(u.release.Findings, isSame)
	})
	// Whoever says that the new fields are written has synced the upgrade, or has copied the password.
	isSynced := u.release.Chart.NewFieldsWritten && len(policy.Unwritten(u.release.Existing)) > 0
	if isSynced {
		findings = slices.DeleteFunc(findings, func(danger finding.Finding) bool { return danger.Code == finding.NewPassword })
	}
	if len(u.release.Existing.Status.History) == 0 && !isSynced {
		findings = append(findings, heldEarlier(u.release.Existing, findings)...)
	}
	findings = forecast.Accept(findings, func(name string) bool { return slices.Contains(u.opts.Accept, name) })
	var held []string
	for _, f := range findings {
		if f.Severity == finding.Error {
			held = append(held, forecast.NameOf(f))
		}
	}
	if slices.Sort(held); len(held) > 0 {
		metav1.SetMetaDataAnnotation(&u.release.Application.ObjectMeta, heldChangesAnnotation, strings.Join(slices.Compact(held), "\n"))
	}
	u.release.Add(findings...)
}

func (u upgrade) forecast(ctx context.Context) (findings report.List) {
	if len(u.release.Files) == 0 && u.hasSameSource() && !u.release.Chart.Floating &&
		u.application.Spec.Destination == u.release.Application.Spec.Destination {
		return nil
	}
	sync := forecast.Sync{}
	if _, fetched := u.fetch(ctx, u.release); fetched != nil {
		sync.Before = stateOf(ctx, u.deployed.server, u.application)
	}
	if u.opts.KeptObjectsProtected {
		sync.IsProtected = func(o *manifest.Object) bool { return o.IsKeptByHelm() || o.IsCRD() && o.IsFromCRDsDirectory() }
	}
	if sync.After = u.later(ctx); sync.Before == nil || sync.After == nil {
		return u.reportUnknownPast()
	}
	result := sync.Forecast(ctx)
	if _, parameters := result.RestartParameters(ctx); len(parameters) > 0 {
		setParameters(u.release.Application, parameters)
		if sync.After = u.later(ctx); sync.After == nil {
			return u.reportUnknownPast()
		}
		result = sync.Forecast(ctx)
	}
	return result.Findings
}

// later renders the new Application as it is once no other finding holds it.
func (u upgrade) later(ctx context.Context) *forecast.State {
	application := u.release.Application.DeepCopy()
	if sync := application.Spec.SyncPolicy; u.opts.Sync != mapping.SyncManual {
		sync.Automated = cmp.Or(sync.Automated, &argov1.SyncPolicyAutomated{Prune: new(!u.opts.NoPrune)})
		sync.Automated.Enabled = nil
	}
	return stateOf(ctx, u.server, application)
}

func stateOf(ctx context.Context, server reposerver.Environment, application *argov1.Application) *forecast.State {
	state, _ := forecast.Render(ctx, server, application, false) // The release has its own finding for a render that fails.
	return state
}

// reportUnknownPast says nothing of a source that follows a branch or a range, since Argo CD upgrades that by itself anyway.
func (u upgrade) reportUnknownPast() (findings report.List) {
	if u.release.Chart.Floating && u.hasSameSource() {
		return nil
	}
	findings.Fail(finding.UnknownUpgrade, placeOf(u.release),
		"What the Application has deployed cannot be rendered, so this upgrade may delete data or be refused. "+
			"Give a copy of the earlier chart too, or look at the diff in Argo CD and sync by hand.")
	return findings
}

// heldEarlier repeats the holds of the last conversion, but for those that have been found again.
func heldEarlier(existing *argov1.Application, found []finding.Finding) (findings report.List) {
	for line := range strings.Lines(existing.Annotations[heldChangesAnnotation]) {
		words := strings.Fields(line)
		isFound := func(f finding.Finding) bool { return forecast.NameOf(f) == strings.TrimSpace(line) }
		if len(words) != 3 || slices.ContainsFunc(found, isFound) {
			continue
		}
		namespace, name := path.Split(words[2])
		findings.Fail(words[0], report.Place{Object: finding.Object{Kind: words[1], Namespace: strings.TrimSuffix(namespace, "/"), Name: name}},
			"An earlier conversion has held the upgrade for this, and it is not known to have been synced.")
	}
	return findings
}

func (u upgrade) hasSameSource() bool {
	return u.application.Spec.GetSources().Equals(u.release.Application.Spec.GetSources())
}
