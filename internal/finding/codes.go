package finding

// Codes about what a chart renders.
const (
	UnstableName      = "unstable-name"
	UnstableOrder     = "unstable-order"
	UnstableShape     = "unstable-shape"
	UnstableHook      = "unstable-hook"
	InvalidManifest   = "invalid-manifest"
	FrozenList        = "frozen-list"
	FrozenChecksum    = "frozen-checksum"
	FrozenCertificate = "frozen-certificate"
	HiddenText        = "hidden-text"
	StringData        = "string-data"
	Clock             = "clock"
	Lookup            = "lookup"
	ReleaseState      = "release-state"
	ClusterDrift      = "cluster-drift"
	AbsentAPI         = "absent-api"
	Unsteered         = "unsteered"
)

// Codes about reading and projecting a HelmRelease.
const (
	InvalidInput      = "invalid-input"
	AmbiguousValue    = "ambiguous-value"
	DuplicateObject   = "duplicate-object"
	MissingSource     = "missing-source"
	UnsupportedSource = "unsupported-source"
	MissingValues     = "missing-values"
	InvalidValues     = "invalid-values"
	OptionalValues    = "optional-values"
	SecretValues      = "secret-values"
	PostRenderers     = "post-renderers"
	UnknownField      = "unknown-field"
	VariableLeft      = "variable-left"
	NameCollision     = "name-collision"
	RenderFailed      = "render-failed"
	NotRendered       = "not-rendered"
)

// Codes about how the Application differs from the HelmRelease, and about the cut-over.
const (
	Approximate           = "approximate"
	NoEquivalent          = "no-equivalent"
	DefaultNamespace      = "default-namespace"
	DependencyCycle       = "dependency-cycle"
	MissingDependency     = "missing-dependency"
	RepositoryCredentials = "repository-credentials"
	EnableHelm            = "enable-helm"
	FloatingVersion       = "floating-version"
	LargeObject           = "large-object"
	PodsRestart           = "pods-restart"
	HookReruns            = "hook-reruns"
	KeepPolicy            = "keep-policy"
	AppliedByFlux         = "applied-by-flux"
	ExcludedKind          = "excluded-kind"
	FileKept              = "file-kept"
	InstallsFlux          = "installs-flux"
)

// Codes about walking a repository.
const (
	BuildFailed        = "build-failed"
	RemoteBase         = "remote-base"
	ForeignSource      = "foreign-source"
	UnresolvedVariable = "unresolved-variable"
	EmptyVariable      = "empty-variable"
	SuspendedParent    = "suspended-parent"
)

// Codes about resource tracking and about Applications.
const (
	Orphaned           = "orphaned"
	Claimed            = "claimed"
	InstanceLabel      = "instance-label"
	SharedOwnership    = "shared-ownership"
	RulesNotRespected  = "rules-not-respected"
	InvalidRule        = "invalid-rule"
	ConflictingOptions = "conflicting-options"
	CascadingRoot      = "cascading-root"
	InvalidDestination = "invalid-destination"
)

// Codes about an import into Harness GitOps.
const (
	InvalidLabel       = "invalid-label"
	ScopedLabel        = "scoped-label"
	MissingLabel       = "missing-label"
	Invisible          = "invisible"
	InvalidMapping     = "invalid-mapping"
	MappedTwice        = "mapped-twice"
	OutsideScope       = "outside-scope"
	ManyToOne          = "many-to-one"
	ForbiddenByProject = "forbidden-by-project"
	SecretExpression   = "secret-expression"
	SeveralAgents      = "several-agents"
	AgentDegraded      = "agent-degraded"
	AgentVersion       = "agent-version"
	LongName           = "long-name"
)
