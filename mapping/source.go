package mapping

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// chartRequest is a HelmChart, or the template for one in a HelmRelease.
type chartRequest struct {
	in input
	// pointer is where the spec stands in the object.
	pointer         string
	spec            sourcev1.HelmChartSpec
	sourceNamespace string
}

// resolveSource follows the release to its chart. It fills in r.Chart and r.Repository.
func (r *Release) resolveSource(ctx context.Context) (argov1.ApplicationSource, error) {
	switch template, ref := r.spec.Chart, r.spec.ChartRef; {
	case (template == nil) == (ref == nil):
		r.block(finding.InvalidInput, r.self, "/spec/chart",
			"A HelmRelease has either chart or chartRef. If this one is a Kustomize patch, convert the repository with --entry.")
	case template != nil:
		spec := template.Spec
		return r.fromChartRequest(ctx, chartRequest{
			in: r.self, pointer: "/spec/chart/spec", sourceNamespace: spec.SourceRef.Namespace,
			spec: sourcev1.HelmChartSpec{
				Chart: spec.Chart, Version: spec.Version, ReconcileStrategy: spec.ReconcileStrategy,
				ValuesFiles: spec.ValuesFiles, IgnoreMissingValuesFiles: spec.IgnoreMissingValuesFiles,
				SourceRef: sourcev1.LocalHelmChartSourceReference{Kind: spec.SourceRef.Kind, Name: spec.SourceRef.Name},
			},
		})
	case ref.Kind == sourcev1.OCIRepositoryKind:
		var spec sourcev1.OCIRepositorySpec
		in, ok, err := r.follow(ctx, r.self, "/spec/chartRef", ref.Kind, ref.Namespace, ref.Name, &spec)
		if !ok {
			return argov1.ApplicationSource{}, err
		}
		return r.fromOCIRepository(in, spec), r.describeRepository(ctx, in)
	case ref.Kind == sourcev1.HelmChartKind:
		var spec sourcev1.HelmChartSpec
		in, ok, err := r.follow(ctx, r.self, "/spec/chartRef", ref.Kind, ref.Namespace, ref.Name, &spec)
		if !ok {
			return argov1.ApplicationSource{}, err
		}
		return r.fromChartRequest(ctx, chartRequest{in: in, pointer: "/spec", spec: spec})
	default:
		r.blockUnsupported(r.self, "/spec/chartRef/kind", ref.Kind)
	}
	return argov1.ApplicationSource{}, nil
}

func (r *Release) blockUnsupported(in input, field, kind string) {
	r.block(finding.UnsupportedSource, in, field,
		"Argo CD cannot take a chart from a source of kind %q. Publish the chart to a Helm repository, an OCI registry or Git.", kind)
}

// follow looks up the source that from refers to, and reads its spec.
func (r *Release) follow(ctx context.Context, from input, field, kind, namespace, name string, spec any) (input, bool, error) {
	key := types.NamespacedName{Namespace: cmp.Or(namespace, from.ref.Namespace), Name: name}
	if name == "" {
		r.block(finding.InvalidInput, from, field+"/name", "The reference has no name.")
		return input{}, false, nil
	}
	if r.settings.NoCrossNamespaceRefs && key.Namespace != from.ref.Namespace {
		r.block(finding.MissingSource, from, field+"/namespace",
			"%s %s is in another namespace, and such references are switched off. Put a source beside the release.", kind, key)
		return input{}, false, nil
	}
	in, found, err := r.get(ctx, kind, key)
	if err == nil && !found {
		r.block(finding.MissingSource, from, field,
			"%s %s was not found. Add it to the input; if a Kustomization sets the namespaces, convert the repository with --entry.", kind, key)
	}
	if !found || !r.read(in, spec) {
		return input{}, false, err
	}
	if kind != sourcev1.HelmChartKind {
		r.Chart.Folder, r.Chart.URL = in.origin.Folder, jsontree.Get[string](in.Object, "spec", "url")
		if r.Chart.URL == "" {
			r.block(finding.InvalidInput, in, "/spec/url", "The source has no URL.")
			return input{}, false, nil
		}
	}
	return in, true, nil
}

func (r *Release) fromChartRequest(ctx context.Context, request chartRequest) (source argov1.ApplicationSource, err error) {
	if request.spec.Chart == "" {
		r.block(finding.InvalidInput, request.in, request.pointer+"/chart",
			"No chart is named. If this object is a Kustomize patch, convert the repository with --entry.")
		return source, nil
	}
	var helm sourcev1.HelmRepositorySpec
	var git sourcev1.GitRepositorySpec
	ref := request.spec.SourceRef
	spec, supported := map[string]any{sourcev1.HelmRepositoryKind: &helm, sourcev1.GitRepositoryKind: &git}[ref.Kind]
	if !supported {
		r.blockUnsupported(request.in, request.pointer+"/sourceRef/kind", ref.Kind)
		return source, nil
	}
	in, ok, err := r.follow(ctx, request.in, request.pointer+"/sourceRef", ref.Kind, request.sourceNamespace, ref.Name, spec)
	if !ok {
		return source, err
	}
	if ref.Kind == sourcev1.GitRepositoryKind {
		source = r.fromGitRepository(request, git)
	} else {
		source = r.fromHelmRepository(request, in, helm)
	}
	r.readValuesFiles(request)
	return source, r.describeRepository(ctx, in)
}

func (r *Release) fromHelmRepository(request chartRequest, in input, spec sourcev1.HelmRepositorySpec) argov1.ApplicationSource {
	c := r.Chart
	c.Kind, c.Name, c.PassCredentials = SourceHelmRepository, request.spec.Chart, spec.PassCredentials
	c.Version = widenPartial(cmp.Or(request.spec.Version, "*"))
	r.Chart.Floating = !isVersion(c.Version)
	source := argov1.ApplicationSource{RepoURL: spec.URL, Chart: c.Name, TargetRevision: c.Version}
	address, isOCI := strings.CutPrefix(spec.URL, "oci://")
	if isOCI != (spec.Type == sourcev1.HelmRepositoryTypeOCI) {
		r.block(finding.InvalidInput, in, "/spec/type", "Flux needs type oci and an oci:// URL together, or neither.")
	}
	if isOCI {
		c.Kind, c.PlainHTTP, source.RepoURL = SourceOCI, spec.Insecure, strings.TrimRight(address, "/")
		if spec.Insecure && r.settings.since(1) && !r.settings.since(5) {
			// Only the native form can do without TLS in these versions.
			source = argov1.ApplicationSource{
				RepoURL: "oci://" + source.RepoURL + "/" + c.Name, Path: ".", TargetRevision: strings.ReplaceAll(c.Version, "+", "_"),
			}
		}
	}
	r.repositoryURL, r.nativeOCI = source.RepoURL, source.Path != ""
	return source
}

func (r *Release) fromOCIRepository(in input, spec sourcev1.OCIRepositorySpec) argov1.ApplicationSource {
	c := r.Chart
	c.Kind, c.PlainHTTP, c.VersionSuffixed = SourceOCI, spec.Insecure, true
	ref := cmp.Or(spec.Reference, &sourcev1.OCIRepositoryRef{})
	c.Version = cmp.Or(ref.Digest, asRange(ref.SemVer), ref.Tag, "latest")
	versionTag := strings.ReplaceAll(c.Version, "_", "+")
	r.Chart.Floating = ref.Digest == "" && !isVersion(strings.TrimPrefix(versionTag, "="))
	address, isOCI := strings.CutPrefix(strings.TrimRight(spec.URL, "/"), "oci://")
	if !isOCI || !strings.Contains(address, "/") {
		r.block(finding.InvalidInput, in, "/spec/url", "The URL is not of the form oci://host/path.")
	}
	source := argov1.ApplicationSource{RepoURL: "oci://" + address, Path: ".", TargetRevision: c.Version}
	if !r.settings.since(1) {
		if ref.Digest != "" || ref.SemVer == "" && !isVersion(versionTag) {
			r.block(finding.UnsupportedSource, in, "/spec/ref",
				"Before 3.1, Argo CD finds a chart in a registry only by its version. Name a version, or upgrade Argo CD.")
		}
		source = argov1.ApplicationSource{RepoURL: path.Dir(address), Chart: path.Base(address), TargetRevision: versionTag}
	}
	r.repositoryURL, r.nativeOCI = source.RepoURL, source.Path != ""
	return source
}

func (r *Release) fromGitRepository(request chartRequest, spec sourcev1.GitRepositorySpec) argov1.ApplicationSource {
	c := r.Chart
	ref := cmp.Or(spec.Reference, &sourcev1.GitRepositoryRef{})
	c.Kind, c.Name = SourceGit, path.Clean(strings.TrimLeft(request.spec.Chart, "/"))
	c.Version = cmp.Or(ref.Commit, ref.Name, asRef("refs/tags/", ref.Tag), asRange(ref.SemVer), asRef("refs/heads/", ref.Branch), "master")
	c.VersionSuffixed = request.spec.ReconcileStrategy == sourcev1.ReconcileStrategyRevision
	r.Chart.Floating = ref.Commit == "" && !strings.HasPrefix(ref.Name, "refs/tags/") && (ref.Name != "" || ref.Tag == "")
	r.repositoryURL = spec.URL
	switch {
	case !fs.ValidPath(c.Name):
		r.block(finding.InvalidInput, request.in, request.pointer+"/chart", "The chart's path leads out of the repository.")
	case strings.HasSuffix(c.Name, ".tgz") || strings.HasSuffix(c.Name, ".tar.gz"):
		r.block(finding.UnsupportedSource, request.in, request.pointer+"/chart", "Argo CD cannot use a packaged chart in Git. Commit it unpacked.")
	case r.Chart.Floating && !c.VersionSuffixed:
		r.report(finding.Approximate, finding.Warning, request.in, request.pointer+"/reconcileStrategy",
			"Flux waits for a new version in Chart.yaml, but Argo CD deploys every commit to the chart. Follow tags if that matters.")
	}
	return argov1.ApplicationSource{RepoURL: spec.URL, Path: c.Name, TargetRevision: c.Version}
}

func (r *Release) readValuesFiles(request chartRequest) {
	files := slices.Clone(request.spec.ValuesFiles)
	if old, _ := jsontree.Lookup(request.in.Object, jsontree.Split(request.pointer+"/valuesFile")...); old != nil {
		if name, _ := old.(string); name != "" {
			files = slices.Insert(files, 0, name)
		}
	}
	if len(files) == 0 {
		return
	}
	for i, file := range files {
		files[i] = path.Clean("/" + file)[1:]
	}
	c, defaults := r.Chart, "values.yaml"
	if c.Kind == SourceGit {
		defaults = path.Join(c.Name, defaults)
	}
	c.ValuesFiles, c.IgnoreMissingValuesFiles, c.VersionSuffixed = files, request.spec.IgnoreMissingValuesFiles, true
	if !slices.Contains(files, defaults) {
		r.hold(finding.Approximate, request.in, request.pointer+"/valuesFiles",
			"Flux uses these files in place of the chart's values.yaml, but Argo CD lays them over it, so defaults that they omit come back. "+
				"Set those to null, and list %s first.", defaults)
	}
}

var partialVersion = regexp.MustCompile(`^v?\d+(\.\d+)?$`)

// widenPartial spells out the range that Flux reads into 1.2; Argo CD would read 1.2.0.
func widenPartial(version string) string {
	if partialVersion.MatchString(version) {
		return version + ".x"
	}
	return version
}

// asRange keeps Argo CD from reading a semver range as the name of a tag: 1.2.3 also matches v1.2.3.
func asRange(constraint string) string {
	if isVersion(constraint) {
		return "=" + constraint
	}
	return widenPartial(constraint)
}

// asRef keeps Argo CD from reading the name of a branch or tag, such as 1.x, as a range of tags.
func asRef(prefix, name string) string {
	if _, notOne := semver.NewVersion(name); name != "" && notOne != nil && isRange(name) {
		return prefix + name
	}
	return name
}

func isVersion(text string) bool {
	_, err := semver.NewVersion(text)
	return err == nil && !partialVersion.MatchString(text)
}

// isRange is also true of a single version.
func isRange(text string) bool {
	_, err := semver.NewConstraint(text)
	return err == nil
}
