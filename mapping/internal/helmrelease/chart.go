package helmrelease

// The values of Chart.Kind.
const (
	fromHelmRepository = "HelmRepository"
	fromOCI            = "OCI"
	fromGit            = "Git"
)

// Chart has the fields of mapping.Chart, which documents them.
type Chart struct {
	Kind                     string
	URL                      string
	Name                     string
	Version                  string
	Floating                 bool
	PlainHTTP                bool
	Folder                   string
	SourceNamespace          string
	Credentials              map[string][]byte
	PassCredentials          bool
	ReleaseName              string
	Namespace                string
	StorageNamespace         string
	Remote                   bool
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
	Values                   map[string]any
	SkipCRDs                 bool
	SkipSchemaValidation     bool
	Confidential             bool
	VersionSuffixed          bool
	NewFieldsWritten         bool
	ArgoVersion              string
}
