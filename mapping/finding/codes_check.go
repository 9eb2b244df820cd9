package finding

// The codes for Applications and ApplicationSets that already exist.
const (
	// StaleRule means that an ignore rule matches nothing that the Application renders.
	StaleRule = "stale-rule"
	// BroadRule means that an ignore rule also hides stable configuration.
	BroadRule = "broad-rule"
	// NotChecked means that a source, an ApplicationSet or a file could not be judged.
	NotChecked = "not-checked"
	// NothingChecked means that a run has found or rendered no Application, or has given up on a part of the tree.
	NothingChecked = "nothing-checked"
	// RemovedAPI means that the version of Kubernetes no longer serves an object's apiVersion.
	RemovedAPI = "removed-api"
	// MadeLater means that an object needs a kind or another object that only a later phase or wave of the sync makes.
	MadeLater = "made-later"
	// UnwatchedPath means that the annotation manifest-generate-paths leaves out a file that the render reads.
	UnwatchedPath = "unwatched-path"
	// NotFixed means that a fix could not be written.
	NotFixed = "not-fixed"
	// UnknownOption means that Argo CD has no such sync option.
	UnknownOption = "unknown-option"
	// IgnoredSetting means that Argo CD reads past a field or a key, since another one wins or it was removed.
	IgnoredSetting = "ignored-setting"
	// HiddenRemoval means that a field which leaves the manifests stays live, and shows as Synced.
	HiddenRemoval = "hidden-removal"
	// EndlessRetry means that a failed sync is retried for ever, with its first values.
	EndlessRetry = "endless-retry"
	// WavesDoNotWait means that the sync waves of child Applications do not wait for each other's health.
	WavesDoNotWait = "waves-do-not-wait"
	// UnboundedHook means that a hook can keep an Application from ever being deleted.
	UnboundedHook = "unbounded-hook"
	// MixedHooks means that Helm's hook annotations stand beside Argo CD's.
	MixedHooks = "mixed-hooks"
	// MissingKey means that an ApplicationSet's template does not fail for a parameter that is absent.
	MissingKey = "missing-key"
	// TemplatedProject means that whoever writes to a generator's source picks the AppProject.
	TemplatedProject = "templated-project"
	// RollingSync means that an ApplicationSet's rolling sync keeps an Application from syncing by itself.
	RollingSync = "rolling-sync"
	// CascadingSet means that deleting an ApplicationSet deletes its Applications, despite its policy.
	CascadingSet = "cascading-set"
	// ApplicationError means that Argo CD itself reports an error in an Application's status.
	ApplicationError = "application-error"
)
