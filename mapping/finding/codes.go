package finding

// Codes about what a chart renders.
const (
	// UnstableName means that an object's name varies, or a field refers to such a name.
	UnstableName = "unstable-name"
	// UnstableOrder means that only the order of a list or a string varies.
	UnstableOrder = "unstable-order"
	// UnstableShape means that map keys, list entries or the set of objects vary.
	UnstableShape = "unstable-shape"
	// UnstableHook means that a hook renews a value on each sync.
	UnstableHook = "unstable-hook"
	// InvalidManifest means that a rendered document has no kind.
	InvalidManifest = "invalid-manifest"
	// FrozenList means that the ignored field is in a list that a sync keeps whole.
	FrozenList = "frozen-list"
	// FrozenChecksum means that an ignored checksum no longer rolls Pods.
	FrozenChecksum = "frozen-checksum"
	// FrozenCertificate means that a kept certificate expires, and does not follow new host names.
	FrozenCertificate = "frozen-certificate"
	// HiddenText means that the ignored text also holds or hashes configuration, or depends on the order of a map.
	HiddenText = "hidden-text"
	// StringData means that a rule names a key of stringData, which some Argo CD versions mishandle.
	StringData = "string-data"
	// Clock means that the ignored field follows the clock.
	Clock = "clock"
	// Lookup means that the chart calls lookup, which finds nothing under Argo CD.
	Lookup = "lookup"
	// VendorSuffix means that the output depends on an ending of the Kubernetes version, which Argo CD cuts off.
	VendorSuffix = "vendor-suffix"
	// Remedy gives values under which the chart generates less.
	Remedy = "remedy"
	// ReleaseState means that the output depends on install versus upgrade, or on the revision.
	ReleaseState = "release-state"
	// ClusterDrift means that a field is ignored because the cluster changes it.
	ClusterDrift = "cluster-drift"
	// AbsentAPI means that the chart asked for an API that was not given, so what it renders for that has no
	// rules.
	AbsentAPI = "absent-api"
	// Unsteered means that the rules come from plain renders, which can miss a rare change.
	Unsteered = "unsteered"
)

// Codes about reading and projecting a HelmRelease.
const (
	// InvalidInput means that a document does not parse, or Flux would refuse a field.
	InvalidInput = "invalid-input"
	// AmbiguousValue means that an unquoted value, such as 1.10 or yes, may not be read as it was meant.
	AmbiguousValue = "ambiguous-value"
	// DuplicateObject means that one object is given twice with different content, or for two clusters.
	DuplicateObject = "duplicate-object"
	// MissingSource means that the source is not in the input, or not allowed.
	MissingSource = "missing-source"
	// UnsupportedSource means that Argo CD cannot take a chart from this kind of source.
	UnsupportedSource = "unsupported-source"
	// MissingValues means that values are absent or encrypted.
	MissingValues = "missing-values"
	// InvalidValues means that values cannot be read or merged.
	InvalidValues = "invalid-values"
	// OptionalValues means that an optional valuesFrom is not in the input.
	OptionalValues = "optional-values"
	// SecretValues means that a Secret's value would become plain text.
	SecretValues = "secret-values"
	// PostRenderers means that post-renderers need a wrapper, and none is possible.
	PostRenderers = "post-renderers"
	// UnknownField means that a field is not known.
	UnknownField = "unknown-field"
	// VariableLeft means that a ${VAR} is left in the input.
	VariableLeft = "variable-left"
	// NameCollision means that the Application's name is qualified to keep it apart.
	NameCollision = "name-collision"
	// RenderFailed means that the chart cannot be fetched or rendered.
	RenderFailed = "render-failed"
	// NotRendered means that there are no rules yet.
	NotRendered = "not-rendered"
	// AmbiguousCluster means that a cluster was named for a kubeconfig, and several namespaces have one of that name.
	AmbiguousCluster = "ambiguous-cluster"
	// SharedFile means that other clusters apply the file that declares the release.
	SharedFile = "shared-file"
	// OtherCluster means that an Application of this name, or for a release of this name, is another cluster's.
	OtherCluster = "other-cluster"
	// PlaintextSecret means that a password or a Secret's value stands in an Application, or in a file for Git.
	PlaintextSecret = "plaintext-secret"
)

// Codes about how the Application differs from the HelmRelease, and about the cut-over.
const (
	// Approximate means that Argo CD does nearly the same.
	Approximate = "approximate"
	// NoEquivalent means that Argo CD has nothing like it.
	NoEquivalent = "no-equivalent"
	// DefaultNamespace means that the HelmRelease has no namespace.
	DefaultNamespace = "default-namespace"
	// DependencyCycle means that releases or Kustomizations wait for each other.
	DependencyCycle = "dependency-cycle"
	// MissingDependency means that a dependency has no Application, so nothing waits for it.
	MissingDependency = "missing-dependency"
	// RepositoryCredentials means that Argo CD needs credentials, a CA or a host key.
	RepositoryCredentials = "repository-credentials"
	// EnableHelm means that a wrapper needs --enable-helm in argocd-cm.
	EnableHelm = "enable-helm"
	// FloatingVersion means that a later chart version may need other rules.
	FloatingVersion = "floating-version"
	// LargeObject means that an object needs server-side apply, which is now on.
	LargeObject = "large-object"
	// PodsRestart means that Flux's suffix on the chart version goes.
	PodsRestart = "pods-restart"
	// HookReruns means that install and upgrade hooks run on every full sync.
	HookReruns = "hook-reruns"
	// KeepPolicy means that Argo CD prunes what Helm would keep.
	KeepPolicy = "keep-policy"
	// AppliedByFlux means that Flux would apply what is in the output directory.
	AppliedByFlux = "applied-by-flux"
	// ExcludedKind means that Argo CD 3 by default deploys no Endpoints, Leases and the like.
	ExcludedKind = "excluded-kind"
	// FileKept means that a file in the output directory is foreign, edited or left over, or would lose its rules.
	FileKept = "file-kept"
	// InstallsFlux means that the release installs Flux itself.
	InstallsFlux = "installs-flux"
)

// Codes about a release in a cluster, and about the steps of its cut-over.
const (
	// NotReady means that Flux has not finished deploying what the spec asks for.
	NotReady = "not-ready"
	// ValuesDiffer means that the release runs with other values than the Application has.
	ValuesDiffer = "values-differ"
	// VersionDiffers means that the release runs another chart, or another version of it, than the Application has.
	VersionDiffers = "version-differs"
	// InventoryDiffers means that only Flux, or only the Application, has an object.
	InventoryDiffers = "inventory-differs"
	// ManifestDiffers means that the Application would give a field another value than Flux gave it.
	ManifestDiffers = "manifest-differs"
	// ClusterDiffers means that the cluster has another Kubernetes version, or other APIs, than were rendered for.
	ClusterDiffers = "cluster-differs"
	// MissingRule means that a field varies from render to render, and no ignore rule covers it.
	MissingRule = "missing-rule"
	// NotCompared means that part of the comparison with what runs could not be made.
	NotCompared = "not-compared"
	// NotPushed means that Git has another wrapper than the output directory, or none.
	NotPushed = "not-pushed"
	// WrongCluster means that a context leads to another cluster than the release, or its Application, belongs to.
	WrongCluster = "wrong-cluster"
	// WrongState means that the release is not at a point of its cut-over from which the step can be taken.
	WrongState = "wrong-state"
	// NotSynced means that Argo CD cannot render or sync the Application, or that it stays OutOfSync.
	NotSynced = "not-synced"
	// NotHealthy means that the Application does not become Healthy.
	NotHealthy = "not-healthy"
	// StillApplied means that something would bring the HelmRelease back if it were deleted.
	StillApplied = "still-applied"
	// UnknownParent means that what has applied the HelmRelease cannot be found, so it may bring it back.
	UnknownParent = "unknown-parent"
	// StillNeeded means that something which stays with Flux waits for the HelmRelease.
	StillNeeded = "still-needed"
	// NotInGit means that a release went back to Flux, but Git no longer has it, or may not.
	NotInGit = "not-in-git"
	// StepFailed means that a cluster refused a request, or did not answer in time.
	StepFailed = "step-failed"
)

// Codes about walking a repository.
const (
	// BuildFailed means that a Kustomization does not build; its releases are missing.
	BuildFailed = "build-failed"
	// RemoteBase means that a remote file or base was not read.
	RemoteBase = "remote-base"
	// NoEntry means that the files of a Flux repository were read as they stand, and not walked.
	NoEntry = "no-entry"
	// WrongRoot means that a walk was started from another directory than the top of the repository.
	WrongRoot = "wrong-root"
	// UnusedOption means that nothing uses a variable, or a local copy of a source, that was given.
	UnusedOption = "unused-option"
	// ImageMarker means that Flux's image automation updates a value of which the Application has a copy.
	ImageMarker = "image-marker"
	// ForeignSource means that a Kustomization builds from another source.
	ForeignSource = "foreign-source"
	// UnresolvedVariable means that a variable comes from an encrypted or absent object.
	UnresolvedVariable = "unresolved-variable"
	// EmptyVariable means that a variable is undefined, and becomes empty as under Flux.
	EmptyVariable = "empty-variable"
	// SuspendedParent means that Flux is suspended, or told to leave the object alone, so the cluster may not run
	// what Git says.
	SuspendedParent = "suspended-parent"
)

// Codes about resource tracking and about Applications.
const (
	// Orphaned means that after a change of tracking, the Application loses the object until it syncs.
	Orphaned = "orphaned"
	// Claimed means that after a change of tracking, an Application would take and prune the object.
	Claimed = "claimed"
	// InstanceLabel means that the tracking label overwrites the release's, and selectors stop matching.
	InstanceLabel = "instance-label"
	// SharedOwnership means that an object has the marks of several owners, or two releases have one Helm name.
	SharedOwnership = "shared-ownership"
	// RulesNotRespected means that a sync overwrites the ignored fields.
	RulesNotRespected = "rules-not-respected"
	// InvalidRule means that an ignore rule cannot work, and Argo CD skips it silently.
	InvalidRule = "invalid-rule"
	// ConflictingOptions means that Replace wins over ServerSideApply.
	ConflictingOptions = "conflicting-options"
	// CascadingRoot means that deleting this app-of-apps root deletes every workload.
	CascadingRoot = "cascading-root"
	// InvalidDestination means that the destination has both server and name, or neither.
	InvalidDestination = "invalid-destination"
)

// Codes about an import into Harness GitOps.
const (
	// InvalidLabel means that Harness links nothing, and says nothing.
	InvalidLabel = "invalid-label"
	// ScopedLabel means that a value starts with "account." or "org.", which an import does not resolve.
	ScopedLabel = "scoped-label"
	// MissingLabel means that no service or environment will be linked.
	MissingLabel = "missing-label"
	// Invisible means that the entity has no project or name, or its project is not mapped.
	Invisible = "invisible"
	// InvalidMapping means that the mapping names no valid project.
	InvalidMapping = "invalid-mapping"
	// MappedTwice means that one Argo CD project goes to two Harness projects.
	MappedTwice = "mapped-twice"
	// OutsideScope means that the agent cannot serve that project.
	OutsideScope = "outside-scope"
	// ManyToOne means that several projects into one need an existing Argo CD.
	ManyToOne = "many-to-one"
	// ForbiddenByProject means that the AppProject forbids a repository, destination or namespace.
	ForbiddenByProject = "forbidden-by-project"
	// SecretExpression means that an expression is malformed, encoded or outside a Secret.
	SecretExpression = "secret-expression"
	// SeveralAgents means that the namespace has two agents.
	SeveralAgents = "several-agents"
	// AgentDegraded means that the agent will show DEGRADED.
	AgentDegraded = "agent-degraded"
	// AgentVersion means that Harness has not verified this pair of versions.
	AgentVersion = "agent-version"
	// UnreachableRepository means that an Application's project does not get the credentials or the settings that its repository has.
	UnreachableRepository = "unreachable-repository"
	// MissingPlugin means that a part of the plugin that resolves secret expressions is not installed.
	MissingPlugin = "missing-plugin"
	// ProxiedService means that calls to one of Argo CD's own Services go to a proxy.
	ProxiedService = "proxied-service"
	// LongName means that the name does not fit the label by which Harness's Argo CD tracks.
	LongName = "long-name"
)
