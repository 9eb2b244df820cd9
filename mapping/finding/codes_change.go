package finding

// The codes for what a change between two revisions will do.
const (
	// DataLoss means that a sync deletes a claim, a volume, a Namespace, a CRD or an object that is marked to be kept.
	DataLoss = "data-loss"
	// NewPassword means that a generated password which is in use gets a new value.
	NewPassword = "new-password"
	// UpdateRefused means that the API server will refuse a new or a changed object.
	UpdateRefused = "update-refused"
	// HiddenChange means that an ignore rule keeps a change from being deployed.
	HiddenChange = "hidden-change"
	// UnknownUpgrade means that what an Application has deployed cannot be rendered, so its upgrade was not compared.
	UnknownUpgrade = "unknown-upgrade"
	// DeadEdit means that a change is to a Flux object which has moved, so nothing will deploy it.
	DeadEdit = "dead-edit"
	// StaleOverlay means that an Application no longer builds what its Flux Kustomization would.
	StaleOverlay = "stale-overlay"
	// NeedsFlux means that an object does work which no Application takes over.
	NeedsFlux = "needs-flux"
	// HookOnly means that a change reaches only hooks, and so starts no sync.
	HookOnly = "hook-only"
)
