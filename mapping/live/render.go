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
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/flux/helmrecord"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/mapping/internal/kustomization"
)

// compareRender renders the Application as Argo CD will in this cluster, and holds that against what runs.
func (r *verifier) compareRender(ctx context.Context, v *verification, record *helmrecord.Record) error {
	rendered, err := r.render(ctx, v)
	if err != nil {
		r.findings.Block(finding.RenderFailed, r.atApplication("/spec/source").See(finding.SetChartsDir),
			"The Application cannot be rendered here, so it was not compared with what runs: %v. "+
				"Check the source and its credentials, or give a local copy of the chart.", err)
		if r.record.KubeVersion == "" {
			r.findings.Block(finding.MissingRule, r.atApplication("/spec/ignoreDifferences"),
				"The conversion did not render the chart either, so the Application has no rules, "+
					"and a sync would replace any password that the chart generates. Convert again with the chart.")
		}
		r.checkPermitted(v, nil)
		return nil
	}
	for _, f := range rendered.asFlux.Findings {
		if f.Severity == finding.Error {
			f.Effect = finding.Blocks
			r.findings = append(r.findings, f)
		}
	}
	c := newComparison(r, v, withTrueScope(v.target, rendered.asFlux.Objects), rendered.asFlux.Rules)
	c.checkRules()
	if err := c.compareWithDeployed(v.target, rendered.request.Namespace, rendered.request.SkipCRDs, record); err != nil {
		return err
	}
	c.takeAsApplied(rendered.objects)
	v.objects = slices.DeleteFunc(rendered.objects, func(o *manifest.Object) bool { return o.Role() == manifest.IdleHook })
	r.checkPermitted(v, v.objects)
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

// readSources reads the Application as this Argo CD will, and checks that Git has the directory's files for it.
func (r *verifier) readSources(ctx context.Context, v *verification) (*reposerver.Source, error) {
	server := r.server
	server.Argo, server.Confidential = v.argo, r.record.Confidential
	server.KubeVersion, server.APIVersions = v.capabilities.KubeVersion, v.capabilities.APIVersions
	server.Version = v.argoVersion
	sources := server.Read(ctx, r.desired)
	if len(sources) != 1 && (len(sources) != 2 || !r.record.HasValuesFile) {
		return nil, errors.New("it has other sources than the conversion gave it")
	}

	v.revisions = nil
	for _, source := range sources {
		v.revisions = append(v.revisions, cmp.Or(source.Checkout.Commit, source.Spec.TargetRevision))
	}
	// Argo CD reads these files from Git, so that is the copy which counts.
	last, name := sources[len(sources)-1], r.desired.Name
	var err error
	switch pushed := last.Checkout.Files; {
	case pushed == nil:
	case r.record.Wrapped:
		err = r.checkPushed(pushed, path.Join("wrappers", name), path.Clean(last.Spec.Path))
	case r.record.HasOverlay:
		err = r.checkPushed(pushed, kustomization.OverlayFolder(name), path.Clean(last.Spec.Path))
	case r.record.HasValuesFile && sources[0].Spec.Helm != nil && len(sources[0].Spec.Helm.ValueFiles) > 0:
		files := sources[0].Spec.Helm.ValueFiles
		inGit := strings.TrimPrefix(files[len(files)-1], "$"+last.Spec.Ref+"/")
		err = r.checkPushed(pushed, helmrelease.ValuesFile(name), strings.ReplaceAll(inGit, "$$", "$"))
	}
	return sources[0], cmp.Or(err, sources[0].Err)
}

// render renders a release's Application. On the way it compares the values and the chart with those that run.
func (r *verifier) render(ctx context.Context, v *verification) (*releaseRender, error) {
	source, err := r.readSources(ctx, v)
	if err != nil {
		return nil, err
	}
	if source.Chart == nil {
		return nil, errors.New("its source is not a chart")
	}
	request, renderer := *source.Chart, r.server.Charts
	r.compareValues(v.status, request)
	fetched, err := renderer.Fetch(ctx, request)
	if err = cmp.Or(source.Checkout.MissedSubmodule(), err); err != nil {
		return nil, err
	}
	if !r.record.Wrapped {
		v.revisions[0] = cmp.Or(fetched.Revision, v.revisions[0])
	}

	// What the cluster changes is not in Helm's record, and to go without such rules is the user's choice.
	work := charts.Work{Tasks: job.Analyse | job.KeepObjects}
	var asArgo *job.Result
	if r.compareVersion(v.status, fetched) && fetched.Chart.Metadata.Version != v.status.RunningVersion {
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

// checkPushed compares a file or a wrapper of the directory with its copy in Git.
func (r *verifier) checkPushed(pushed fs.FS, local, inGit string) error {
	return fs.WalkDir(r.folder.Root.FS(), local, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		here, err := r.folder.Root.ReadFile(name)
		there, _ := fs.ReadFile(pushed, inGit+strings.TrimPrefix(name, local))
		withoutReturns := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r"), nil) }
		if err == nil && !bytes.Equal(withoutReturns(here), withoutReturns(there)) {
			r.findings.Block(finding.NotPushed, r.atApplication("/spec/source/path"),
				"Git does not have %s as the directory has it. Commit the directory, and push.", name)
		}
		return err
	})
}

func (r *verifier) compareValues(status deployed.Status, request charts.Request) {
	if values, err := request.OwnValues(); err != nil || status.HasOtherValues(values) {
		r.findings.Block(finding.ValuesDiffer, r.atOriginal("/spec/values"),
			"The release runs with other values than the Application has. "+
				"Convert again from the commit that Flux has applied, or from the cluster.")
	}
	running := status.Running
	if running != nil && (running.Name != request.ReleaseName || running.Namespace != request.Namespace) {
		r.findings.Block(finding.ValuesDiffer, r.atOriginal("/spec/releaseName"),
			"Helm knows the release as %s/%s, but the Application renders it as %s/%s. Convert again.",
			running.Namespace, running.Name, request.Namespace, request.ReleaseName)
	}
}

// compareVersion reports whether the Application's chart is the one that runs.
func (r *verifier) compareVersion(status deployed.Status, fetched *fetch.Result) bool {
	if status.RunningVersion == "" {
		return false
	}
	name, ours, theirs := fetched.Chart.Name(), fetched.Chart.Metadata.Version, status.RunningVersion
	runningName := name
	if status.Running != nil {
		runningName = status.Running.ChartName
	}
	sameVersion := ours == theirs ||
		r.record.VersionSuffixed && deployed.WithoutSuffix(ours) == deployed.WithoutSuffix(theirs)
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
	r.findings.Block(finding.VersionDiffers, r.atOriginal("/status/history"),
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
		if copied.HasKnownScope = err == nil; err == nil && !namespaced {
			copied.Namespace = ""
		}
		scoped[i] = &copied
	}
	return scoped
}
