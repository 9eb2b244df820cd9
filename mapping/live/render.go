package live

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/charts"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/flux/helmrecord"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
)

// compareRender renders the Application as Argo CD will in this cluster, and holds that against what runs.
func (m *move) compareRender(ctx context.Context, v *verification, record *helmrecord.Record) error {
	rendered, err := m.render(ctx, v)
	if err != nil {
		m.findings.Block(finding.RenderFailed, m.atApplication("/spec/source"),
			"The Application cannot be rendered here, so it was not compared with what runs: %v. "+
				"Check the source and its login, or give a local copy of the chart.", err)
		if m.record.KubeVersion == "" {
			m.findings.Block(finding.MissingRule, m.atApplication("/spec/ignoreDifferences"),
				"The conversion did not render the chart either, so the Application has no rules, "+
					"and a sync would replace any password that the chart generates. Convert again with the chart.")
		}
		m.checkPermitted(v, nil)
		return nil
	}
	for _, f := range rendered.asFlux.Findings {
		if f.Severity == finding.Error {
			f.Effect = finding.Blocks
			m.findings = append(m.findings, f)
		}
	}
	c, err := newComparison(m, withTrueScope(v.target, rendered.asFlux.Objects), rendered.asFlux.Rules)
	if err != nil {
		return err
	}
	c.checkRules()
	if err := c.compareWithDeployed(v.target, rendered.request, record); err != nil {
		return err
	}
	c.takeAsApplied(rendered.objects)
	v.objects = slices.DeleteFunc(rendered.objects, func(o *manifest.Object) bool { return o.Role() == manifest.IdleHook })
	m.checkPermitted(v, v.objects)
	return c.tryFirstSync(ctx, v)
}

// releaseRender is what a release's Application renders.
type releaseRender struct {
	request charts.Request
	// asFlux was rendered with the chart's version as Flux spells it, which may have a suffix.
	// That gives the same labels and checksums as in Helm's record.
	asFlux *job.Result
	// objects are those that Argo CD applies.
	objects []*manifest.Object
}

// render renders a release's Application. On the way it compares the values and the chart with those that run.
func (m *move) render(ctx context.Context, v *verification) (*releaseRender, error) {
	renderer, err := charts.NewRenderer(charts.Options{
		KubeVersion: v.capabilities.KubeVersion,
		APIVersions: v.capabilities.APIVersions,
		// What the cluster changes is not in Helm's record, and to go without such rules is the user's choice.
		SkipClusterDrift: true,
		Fetcher:          m.Fetcher,
		ChartsDir:        m.ChartsDir,
		DockerConfig:     m.DockerConfig,
		Limits:           m.Limits,
		Workers:          m.Workers,
	})
	if err != nil {
		return nil, err
	}
	request, err := m.request(ctx, v)
	if err != nil {
		return nil, err
	}
	request.Confidential, request.Helm = m.record.Confidential, render.HelmOf(m.record.ArgoVersion)
	m.compareValues(v.status, request)
	fetched, err := renderer.Fetch(ctx, request)
	if err != nil {
		return nil, err
	}
	if !m.record.Wrapped {
		v.revision = fetched.Revision
	}
	work := charts.Work{Tasks: job.Analyse | job.KeepObjects}
	var asArgo *job.Result
	if m.compareVersion(v.status, fetched) && fetched.Chart.Metadata.Version != v.status.RunningVersion {
		if asArgo, err = renderer.Run(ctx, request, fetched, work); err != nil {
			return nil, err
		}
		fetched.Chart.Metadata.Version = v.status.RunningVersion
	}
	asFlux, err := renderer.Run(ctx, request, fetched, work)
	if err != nil {
		return nil, err
	}
	return &releaseRender{request: request, asFlux: asFlux, objects: withTrueScope(v.target, cmp.Or(asArgo, asFlux).Objects)}, nil
}

func (m *move) request(ctx context.Context, v *verification) (charts.Request, error) {
	if m.record.HasValuesFile {
		return m.requestWithValuesFile(ctx, v)
	}
	if m.desired.Spec.Source == nil || m.desired.Spec.HasMultipleSources() {
		return charts.Request{}, errors.New("it does not have exactly one source")
	}
	if !m.record.Wrapped {
		return reposerver.ChartRequest(ctx, m.desired, v.argo)
	}
	// Argo CD reads the wrapper from Git, so that is the copy which counts.
	source := m.desired.Spec.GetSource()
	pushed, commit, err := m.Fetcher.Checkout(ctx, reposerver.SourceOf(source, m.desired.Spec.Project, v.argo))
	if err != nil {
		return charts.Request{}, err
	}
	v.revision = commit
	if err := m.checkPushed(pushed, path.Join("wrappers", m.desired.Name), path.Clean(source.Path)); err != nil {
		return charts.Request{}, err
	}
	return reposerver.WrapperRequest(m.desired, pushed, v.argo)
}

// requestWithValuesFile reads the values from Git, as Argo CD will.
func (m *move) requestWithValuesFile(ctx context.Context, v *verification) (charts.Request, error) {
	single := m.desired.DeepCopy()
	sources := single.Spec.Sources
	if len(sources) != 2 || sources[0].Helm == nil || len(sources[0].Helm.ValueFiles) == 0 || sources[0].Helm.Values != "" {
		return charts.Request{}, errors.New("it no longer has a chart and a values file as its two sources")
	}
	helm := sources[0].Helm
	last := len(helm.ValueFiles) - 1
	name := strings.ReplaceAll(strings.TrimPrefix(helm.ValueFiles[last], "$"+sources[1].Ref+"/"), "$$", "$")
	pushed, commit, err := m.Fetcher.Checkout(ctx, reposerver.SourceOf(sources[1], single.Spec.Project, v.argo))
	if err != nil {
		return charts.Request{}, err
	}
	v.valuesRevision = commit
	if err := m.checkPushed(pushed, helmrelease.ValuesFile(single.Name), name); err != nil {
		return charts.Request{}, err
	}
	values, err := fs.ReadFile(pushed, name)
	if err != nil {
		return charts.Request{}, err
	}
	helm.ValueFiles, helm.Values = helm.ValueFiles[:last], string(values)
	single.Spec.Source, single.Spec.Sources = &sources[0], nil
	return reposerver.ChartRequest(ctx, single, v.argo)
}

// checkPushed compares a file or a wrapper of the folder with its copy in Git.
func (m *move) checkPushed(pushed fs.FS, local, inGit string) error {
	return fs.WalkDir(m.folder.Root.FS(), local, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		here, err := m.folder.Root.ReadFile(name)
		there, _ := fs.ReadFile(pushed, inGit+strings.TrimPrefix(name, local))
		withoutReturns := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r"), nil) }
		if err == nil && !bytes.Equal(withoutReturns(here), withoutReturns(there)) {
			m.findings.Block(finding.NotPushed, m.atApplication("/spec/source/path"),
				"Git does not have %s as the folder has it. Commit the folder, and push.", name)
		}
		return err
	})
}

func (m *move) compareValues(status deployed.Status, request charts.Request) {
	if values, err := request.OwnValues(); err != nil || status.HasOtherValues(values) {
		m.findings.Block(finding.ValuesDiffer, m.atOriginal("/spec/values"),
			"The release runs with other values than the Application has. "+
				"Convert again from the commit that Flux has applied, or from the cluster.")
	}
	running := status.Running
	if running != nil && (running.Name != request.ReleaseName || running.Namespace != request.Namespace) {
		m.findings.Block(finding.ValuesDiffer, m.atOriginal("/spec/releaseName"),
			"Helm knows the release as %s/%s, but the Application renders it as %s/%s. Convert again.",
			running.Namespace, running.Name, request.Namespace, request.ReleaseName)
	}
}

// compareVersion reports whether the Application's chart is the one that runs.
func (m *move) compareVersion(status deployed.Status, fetched *fetch.Result) bool {
	if status.RunningVersion == "" {
		return false
	}
	name, ours, theirs := fetched.Chart.Name(), fetched.Chart.Metadata.Version, status.RunningVersion
	runningName := name
	if status.Running != nil {
		runningName = status.Running.ChartName
	}
	sameVersion := ours == theirs ||
		m.record.VersionSuffixed && deployed.WithoutSuffix(ours) == deployed.WithoutSuffix(theirs)
	movedOn := status.Running != nil && status.Running.OCIDigest != "" && fetched.Digest != "" &&
		status.Running.OCIDigest != fetched.Digest
	difference := ""
	switch {
	case name != runningName || !sameVersion:
		difference = fmt.Sprintf("Flux has deployed %s %s, but the Application gets %s %s", runningName, theirs, name,
			ours)
	case movedOn:
		difference = fmt.Sprintf("Flux has deployed %s, but the Application gets %s", status.Running.OCIDigest,
			fetched.Digest)
	default:
		return true
	}
	m.findings.Block(finding.VersionDiffers, m.atOriginal("/status/history"),
		"%s. Let Flux upgrade first, or convert from the cluster and pin the versions.", difference)
	return false
}

// withTrueScope takes the namespace from the objects of kinds that have none,
// which for a custom kind only a cluster knows.
func withTrueScope(cluster *Cluster, objects []*manifest.Object) []*manifest.Object {
	scoped := make([]*manifest.Object, len(objects))
	for i, object := range objects {
		copied := *object
		namespaced, err := apiutil.IsGVKNamespaced(object.GVK(), cluster.client.RESTMapper())
		if err == nil && !namespaced {
			copied.Namespace = ""
		}
		scoped[i] = &copied
	}
	return scoped
}
