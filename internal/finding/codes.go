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
