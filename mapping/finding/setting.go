package finding

// Setting names an option that can resolve a finding. A message cannot name the flag or the field for it,
// since it is read on the command line, in Go and in a controller's events. A program maps the setting to its own.
type Setting string

// The settings.
const (
	// SetEntry is the directory from which a Flux repository is walked.
	SetEntry Setting = "entry"
	// SetVariables is the values of variables.
	SetVariables Setting = "variables"
	// SetSources is local copies of Git repositories.
	SetSources Setting = "sources"
	// SetChartsDir is local copies of charts.
	SetChartsDir Setting = "charts-dir"
	// SetCapabilities is the cluster's version and APIs.
	SetCapabilities Setting = "capabilities"
	// SetArgoVersion is Argo CD's version.
	SetArgoVersion Setting = "argo-version"
	// SetArgoNamespace is Argo CD's namespace.
	SetArgoNamespace Setting = "argo-namespace"
	// SetLimits is the time and the memory of a render.
	SetLimits Setting = "limits"
	// SetGitLocation is the place in Git of the repository, or of the output.
	SetGitLocation Setting = "git-location"
	// SetGitRevision is the revision of that place.
	SetGitRevision Setting = "git-revision"
	// SetRoots is where the tree of Applications starts, and what is left out of it.
	SetRoots Setting = "roots"
	// SetRoot is the root Application.
	SetRoot Setting = "root"
	// SetClusterNames is Argo CD's names for the clusters of kubeconfigs.
	SetClusterNames Setting = "cluster-names"
	// SetImpersonation is the word that Argo CD impersonates service accounts.
	SetImpersonation Setting = "impersonation"
	// SetPinVersions is pinning version ranges.
	SetPinVersions Setting = "pin-versions"
	// SetFollowVersions is following version ranges.
	SetFollowVersions Setting = "follow-versions"
	// SetValuesFiles is writing the values to files.
	SetValuesFiles Setting = "values-files"
	// SetWriteCredentials is copying credentials.
	SetWriteCredentials Setting = "write-credentials" //nolint:gosec // It is the name of an option.
	// SetKeptObjectsProtected is the word that the objects which Helm keeps are protected.
	SetKeptObjectsProtected Setting = "kept-objects-protected"
	// SetNewFieldsWritten is the word that a sync has written the new fields.
	SetNewFieldsWritten Setting = "new-fields-written"
	// SetBase is the revision to compare with.
	SetBase Setting = "base"
	// SetAccept is the dangerous changes that are meant.
	SetAccept Setting = "accept"
	// SetContext is the context of Flux's cluster.
	SetContext Setting = "context"
	// SetArgoContext is the context of Argo CD's cluster.
	SetArgoContext Setting = "argo-context"
	// SetRemoteContext is the context of the cluster that a kubeconfig leads to.
	SetRemoteContext Setting = "remote-context"
	// SetFix is the automatic fix.
	SetFix Setting = "fix"
	// SetAddLabels is adding the Harness labels.
	SetAddLabels Setting = "add-labels"
	// SetMappings is the mappings of projects.
	SetMappings Setting = "mappings"
	// SetCopies is the copies of repository Secrets.
	SetCopies Setting = "copies"
)
