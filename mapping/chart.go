package mapping

import "github.com/argobridge/argobridge/mapping/internal/helmrelease"

// SourceKind is the kind of place that a chart comes from.
type SourceKind string

// The kinds of source. They convert to the Kind of package fetch.
const (
	SourceHelmRepository SourceKind = "HelmRepository"
	SourceOCI            SourceKind = "OCI"
	SourceGit            SourceKind = "Git"
)

// Chart is a chart as Argo CD will fetch and render it.
type Chart struct {
	Kind SourceKind
	URL  string
	// Name is the chart's name or, in Git, its directory. It is empty if URL names the chart.
	Name string
	// Version is a version, range, tag, digest, branch or commit.
	Version string
	// Floating is set if Version can come to mean another chart.
	Floating  bool
	PlainHTTP bool
	// Folder is a local copy of a Git source, if there is one.
	Folder string
	// SourceNamespace is that of the Flux source, beside which Flux looks for the HelmRepositories of subcharts.
	SourceNamespace string
	// Credentials has the keys of the source's Secrets, under Flux's names.
	Credentials map[string][]byte `json:"-"`
	// PassCredentials sends them to every host that a Helm repository's index names.
	PassCredentials bool

	ReleaseName, Namespace string
	// StorageNamespace is where Flux keeps Helm's records of the release.
	StorageNamespace string
	// Remote is set if Flux deploys the release, and keeps those records, in another cluster than its own.
	Remote bool
	// ValuesFiles come before Values. Their paths are from the root of the Git repository, or of the chart.
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
	Values                   map[string]any `json:"-"`
	SkipCRDs                 bool
	SkipSchemaValidation     bool
	// Confidential is set if these fields may hold a Secret's value.
	// An error that quotes them must then not be shown.
	Confidential bool
	// VersionSuffixed is set if Flux added build metadata to the chart's version, which Argo CD will not.
	VersionSuffixed bool
	// NewFieldsWritten is the option of that name.
	NewFieldsWritten bool
	// ArgoVersion is that of the Argo CD which will render the chart. From 3.5 it does so with Helm 4.
	ArgoVersion string
}

func chartOf(c *helmrelease.Chart) *Chart {
	if c == nil {
		return nil
	}
	return &Chart{
		Kind:                     SourceKind(c.Kind),
		URL:                      c.URL,
		Name:                     c.Name,
		Version:                  c.Version,
		Floating:                 c.Floating,
		PlainHTTP:                c.PlainHTTP,
		Folder:                   c.Folder,
		SourceNamespace:          c.SourceNamespace,
		Credentials:              c.Credentials,
		PassCredentials:          c.PassCredentials,
		ReleaseName:              c.ReleaseName,
		Namespace:                c.Namespace,
		StorageNamespace:         c.StorageNamespace,
		Remote:                   c.Remote,
		ValuesFiles:              c.ValuesFiles,
		IgnoreMissingValuesFiles: c.IgnoreMissingValuesFiles,
		Values:                   c.Values,
		SkipCRDs:                 c.SkipCRDs,
		SkipSchemaValidation:     c.SkipSchemaValidation,
		Confidential:             c.Confidential,
		VersionSuffixed:          c.VersionSuffixed,
		NewFieldsWritten:         c.NewFieldsWritten,
		ArgoVersion:              c.ArgoVersion,
	}
}
