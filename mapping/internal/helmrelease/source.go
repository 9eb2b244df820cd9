package helmrelease

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
)

// chartSource finds where the chart comes from, and what Argo CD needs to fetch it.
type chartSource struct {
	*release
	// Repository is that of mapping.Release.
	Repository *corev1.Secret
	// source is how Argo CD names the chart. The Application has another if there is a wrapper.
	source argov1.ApplicationSource
	// urlCredentials are those that stood in the source's URL, under the keys of a Flux Secret.
	urlCredentials            map[string][]byte
	needsLogin, followsBranch bool
}

// chartRequest is a HelmChart, or the template for one in a HelmRelease.
type chartRequest struct {
	holder          fluxobject.Object
	spec            sourcev1.HelmChartSpec
	sourceNamespace string
}

func (r chartRequest) at(field string) report.Place { return r.holder.At("/spec" + field) }

// reference leads from one Flux object to a source.
type reference struct {
	from                  report.Place
	kind, namespace, name string
}

// resolveSource follows the release to its chart. It fills in the source, the Chart and the Repository.
func (s *chartSource) resolveSource(ctx context.Context) error {
	template, chartRef := s.spec.Chart, s.spec.ChartRef
	if (template == nil) == (chartRef == nil) {
		s.Findings.Block(finding.InvalidInput, s.self.At("/spec/chart").See(finding.SetEntry),
			"A HelmRelease has either chart or chartRef. If this one is a Kustomize patch, convert the whole repository.")
		return nil
	}
	if template != nil && template.Kind == sourcev1.OCIRepositoryKind {
		repository := s.self.ChartTemplate(template.Kind)
		if !s.readURL(repository) {
			return nil
		}
		s.useOCIRepository(repository, template.Spec.OCIRepositorySpec)
		return s.describeRepository(ctx, repository)
	}
	if template != nil {
		return s.resolveChart(ctx, s.requestOfTemplate())
	}

	ref := reference{s.self.At("/spec/chartRef"), chartRef.Kind, chartRef.Namespace, chartRef.Name}
	switch ref.kind {
	case sourcev1.OCIRepositoryKind:
		var spec sourcev1.OCIRepositorySpec
		repository, usable, err := s.follow(ctx, ref, &spec)
		if !usable {
			return err
		}
		s.useOCIRepository(repository, spec)
		return s.describeRepository(ctx, repository)
	case sourcev1.HelmChartKind:
		var spec sourcev1.HelmChartSpec
		chart, usable, err := s.follow(ctx, ref, &spec)
		if !usable {
			return err
		}
		return s.resolveChart(ctx, chartRequest{holder: chart, spec: spec})
	}
	s.blockUnsupported(ref)
	return nil
}

func (s *chartSource) requestOfTemplate() chartRequest {
	spec := s.spec.Chart.Spec
	sourceRef := cmp.Or(spec.SourceRef, &helmv2.CrossNamespaceObjectReference{})
	return chartRequest{
		holder:          s.self.ChartTemplate(sourcev1.HelmChartKind),
		sourceNamespace: sourceRef.Namespace,
		spec: sourcev1.HelmChartSpec{
			Chart:                    spec.Chart,
			Version:                  spec.Version,
			ReconcileStrategy:        spec.ReconcileStrategy,
			ValuesFiles:              spec.ValuesFiles,
			IgnoreMissingValuesFiles: spec.IgnoreMissingValuesFiles,
			SourceRef:                sourcev1.LocalHelmChartSourceReference{Kind: sourceRef.Kind, Name: sourceRef.Name},
		},
	}
}

func (s *chartSource) blockUnsupported(ref reference) {
	s.Findings.Block(finding.UnsupportedSource, ref.from.Under("kind"),
		"Argo CD cannot take a chart from a source of kind %q. "+
			"Publish the chart to a Helm repository, an OCI registry or Git.", ref.kind)
}

// follow looks a source up and reads its spec. If it is not usable, a finding or the error says why.
func (s *chartSource) follow(ctx context.Context, ref reference, spec any) (_ fluxobject.Object, usable bool, _ error) {
	ownNamespace := ref.from.Object.Namespace
	key := types.NamespacedName{Namespace: cmp.Or(ref.namespace, ownNamespace), Name: ref.name}
	if ref.name == "" {
		s.Findings.Block(finding.InvalidInput, ref.from.Under("name"), "The reference has no name.")
		return fluxobject.Object{}, false, nil
	}
	if s.settings.NoCrossNamespaceRefs && key.Namespace != ownNamespace {
		s.Findings.Block(finding.MissingSource, ref.from.Under("namespace"),
			"%s %s is in another namespace, and such references are switched off. Put a source beside the release.",
			ref.kind, key)
		return fluxobject.Object{}, false, nil
	}
	source, found, err := s.store.Find(ctx, ref.kind, key)
	switch {
	case err != nil:
		return source, false, err
	case !found:
		s.Findings.Block(finding.MissingSource, ref.from.See(finding.SetEntry),
			"%s %s was not found. Add it to the input; if a Kustomization sets the namespaces, convert the whole repository.",
			ref.kind, key)
		return source, false, nil
	}
	usable = s.reader.ReadSpec(source, spec)
	if usable && ref.kind != sourcev1.HelmChartKind {
		usable = s.readURL(source)
	}
	return source, usable, nil
}

func (s *chartSource) readURL(source fluxobject.Object) bool {
	s.Chart.Folder, s.Chart.SourceNamespace = source.Origin.Folder, source.GetNamespace()
	s.Chart.URL = jsontree.Get[string](source.Object, "spec", "url")
	if s.Chart.URL == "" {
		s.Findings.Block(finding.InvalidInput, source.At("/spec/url"), "The source has no URL.")
		return false
	}
	return s.takeCredentialsFromURL(source)
}

func (s *chartSource) resolveChart(ctx context.Context, request chartRequest) error {
	if request.spec.Chart == "" {
		s.Findings.Block(finding.InvalidInput, request.at("/chart").See(finding.SetEntry),
			"No chart is named. If this object is a Kustomize patch, convert the whole repository.")
		return nil
	}
	sourceRef := request.spec.SourceRef
	ref := reference{request.at("/sourceRef"), sourceRef.Kind, request.sourceNamespace, sourceRef.Name}
	switch ref.kind {
	case sourcev1.HelmRepositoryKind:
		var spec sourcev1.HelmRepositorySpec
		repository, usable, err := s.follow(ctx, ref, &spec)
		if !usable {
			return err
		}
		s.useHelmRepository(request, repository, spec)
		return s.describeRepository(ctx, repository)
	case sourcev1.GitRepositoryKind:
		var spec sourcev1.GitRepositorySpec
		repository, usable, err := s.follow(ctx, ref, &spec)
		if !usable {
			return err
		}
		s.useGitRepository(request, spec)
		return s.describeRepository(ctx, repository)
	}
	s.blockUnsupported(ref)
	return nil
}

func (s *chartSource) useHelmRepository(request chartRequest, repository fluxobject.Object, spec sourcev1.HelmRepositorySpec) {
	chart := s.Chart
	chart.Kind, chart.Name, chart.PassCredentials = fromHelmRepository, request.spec.Chart, spec.PassCredentials
	s.readValuesFiles(request)
	wanted := cmp.Or(widenPartial(request.spec.Version), "*")
	chart.Version = cmp.Or(s.versionToKeep(wanted), wanted)
	chart.Floating = !isVersion(chart.Version)
	s.source = argov1.ApplicationSource{RepoURL: chart.URL, Chart: chart.Name, TargetRevision: chart.Version}

	address, isOCI := strings.CutPrefix(chart.URL, "oci://")
	if isOCI != (spec.Type == sourcev1.HelmRepositoryTypeOCI) {
		s.Findings.Block(finding.InvalidInput, repository.At("/spec/type"),
			"Flux needs type oci and an oci:// URL together, or neither.")
	}
	if !isOCI {
		return
	}
	chart.Kind, chart.PlainHTTP = fromOCI, spec.Insecure
	s.source.RepoURL = strings.TrimRight(address, "/")
	// From 3.1 to 3.4, only the native form of an OCI source can do without TLS.
	if spec.Insecure && s.settings.AtLeast(3, 1) && !s.settings.AtLeast(3, 5) {
		s.source = nativeOCISource(s.source.RepoURL+"/"+chart.Name, versionToTag(chart.Version))
	}
}

func nativeOCISource(address, revision string) argov1.ApplicationSource {
	return argov1.ApplicationSource{RepoURL: "oci://" + address, Path: ".", TargetRevision: revision}
}

func (s *chartSource) useOCIRepository(repository fluxobject.Object, spec sourcev1.OCIRepositorySpec) {
	chart := s.Chart
	chart.Kind, chart.PlainHTTP, chart.VersionSuffixed = fromOCI, spec.Insecure, true
	ref := s.ociReference(cmp.Or(spec.Reference, &sourcev1.OCIRepositoryRef{}))
	chart.Version = cmp.Or(ref.Digest, asRange(ref.SemVer), ref.Tag, "latest")
	version := tagToVersion(chart.Version)
	chart.Floating = ref.Digest == "" && !isVersion(strings.TrimPrefix(version, "="))

	address, isOCI := strings.CutPrefix(strings.TrimRight(chart.URL, "/"), "oci://")
	if !isOCI || !strings.Contains(address, "/") {
		s.Findings.Block(finding.InvalidInput, repository.At("/spec/url"), "The URL is not of the form oci://host/path.")
	}
	if s.settings.AtLeast(3, 1) || s.settings.ForPlugin {
		s.source = nativeOCISource(address, chart.Version)
		return
	}
	namesVersion := ref.Digest == "" && (ref.SemVer != "" || isVersion(version))
	if !namesVersion {
		s.Findings.Block(finding.UnsupportedSource, repository.At("/spec/ref"),
			"Before 3.1, Argo CD finds a chart in a registry only by its version. Name a version, or upgrade Argo CD.")
	}
	s.source = argov1.ApplicationSource{RepoURL: path.Dir(address), Chart: path.Base(address), TargetRevision: version}
}

// ociReference replaces an OCIRepository's reference by one to the chart that runs, if that is to be kept.
func (s *chartSource) ociReference(ref *sourcev1.OCIRepositoryRef) *sourcev1.OCIRepositoryRef {
	version := s.versionToKeep(asRange(ref.SemVer))
	followsVersions := ref.Digest == "" && (ref.SemVer != "" || isVersion(tagToVersion(ref.Tag)))
	isExact := ref.Digest != "" || ref.SemVer == "" && followsVersions
	switch {
	case version == "" || isExact && !s.status.LagsBehind():
		return ref
	case followsVersions:
		// As a range, the version also finds a tag with a leading v.
		return &sourcev1.OCIRepositoryRef{SemVer: version}
	case s.status.Running != nil && s.status.Running.OCIDigest != "":
		return &sourcev1.OCIRepositoryRef{Digest: s.status.Running.OCIDigest}
	}
	return &sourcev1.OCIRepositoryRef{SemVer: version}
}

func (s *chartSource) useGitRepository(request chartRequest, spec sourcev1.GitRepositorySpec) {
	chart := s.Chart
	ref := cmp.Or(spec.Reference, &sourcev1.GitRepositoryRef{})
	chart.Kind, chart.Name = fromGit, path.Clean(strings.TrimLeft(request.spec.Chart, "/"))
	chart.Version = gitRevision(ref)
	chart.VersionSuffixed = request.spec.ReconcileStrategy == sourcev1.ReconcileStrategyRevision
	namesTag := strings.HasPrefix(ref.Name, "refs/tags/") || ref.Name == "" && ref.Tag != ""
	chart.Floating = ref.Commit == "" && !namesTag
	s.followsBranch = chart.Floating && (ref.Name != "" || ref.SemVer == "")
	s.source = argov1.ApplicationSource{RepoURL: chart.URL, Path: chart.Name, TargetRevision: chart.Version}

	switch {
	case !fs.ValidPath(chart.Name):
		s.Findings.Block(finding.InvalidInput, request.at("/chart"), "The chart's path leads out of the repository.")
	case strings.HasSuffix(chart.Name, ".tgz") || strings.HasSuffix(chart.Name, ".tar.gz"):
		s.Findings.Block(finding.UnsupportedSource, request.at("/chart"),
			"Argo CD cannot use a packaged chart in Git. Commit it unpacked.")
	case chart.Floating && !chart.VersionSuffixed:
		s.Findings.Warn(finding.Approximate, request.at("/reconcileStrategy"),
			"Flux waits for a new version in Chart.yaml, but Argo CD deploys every commit to the chart. "+
				"Follow tags if that matters.")
	}
	s.readValuesFiles(request)
}

func gitRevision(ref *sourcev1.GitRepositoryRef) string {
	return cmp.Or(
		ref.Commit, ref.Name, asRef("refs/tags/", ref.Tag), asRange(ref.SemVer), asRef("refs/heads/", ref.Branch), "master",
	)
}

func (s *chartSource) readValuesFiles(request chartRequest) {
	files := slices.Clone(request.spec.ValuesFiles)
	// The beta versions also have a single file, which comes first.
	if single := jsontree.Get[string](request.holder.Object, "spec", "valuesFile"); single != "" {
		files = slices.Insert(files, 0, single)
	}
	if len(files) == 0 {
		return
	}
	for i, file := range files {
		files[i] = path.Clean("/" + file)[1:]
	}
	chart := s.Chart
	chart.ValuesFiles, chart.IgnoreMissingValuesFiles = files, request.spec.IgnoreMissingValuesFiles
	chart.VersionSuffixed = true

	defaults := "values.yaml"
	if chart.Kind == fromGit {
		defaults = path.Join(chart.Name, defaults)
	}
	if !slices.Contains(files, defaults) && !s.settings.ForPlugin {
		s.Findings.Hold(finding.Approximate, request.at("/valuesFiles"),
			"Flux uses these files in place of the chart's values.yaml, but Argo CD lays them over it, "+
				"so defaults that they omit come back. Set those to null, and list %s first.", defaults)
	}
}
