package finding

// Codes about an upgrade of an Application that exists.
const (
	// NewField means that an upgrade adds a generated field to a live object, and one sync has to write it
	// before its rule applies. A controller may take that step by itself.
	NewField = "new-field"
	// UnwrittenField means that a generated field may be new, and that no sync can write it without a risk to
	// what is live. A person has to look.
	UnwrittenField = "unwritten-field"
	// SharedValue means that a new generated field has to match one that the rules keep, which no rule can bring about.
	SharedValue = "shared-value"
	// LostPassword means that an upgrade no longer generates a value of a Secret that the rules have kept.
	LostPassword = "lost-password"
)

// StaleDigest means that a chart's archive does not have the digest which its repository's index gives.
const StaleDigest = "stale-digest"

// HelmDiffers means that Helm 3 and Helm 4 render a release differently, so that Flux and Argo CD may.
const HelmDiffers = "helm-differs"

// Codes about what keeps an Application from syncing, or from staying Synced.
const (
	// NoServerSideDiff means that the API server would refuse the dry run of a server-side diff, so there is none.
	NoServerSideDiff = "no-server-side-diff"
	// NeedsServerSideDiff means that under server-side apply an object stays Synced only with a server-side diff,
	// and the Application can have none.
	NeedsServerSideDiff = "needs-server-side-diff"
	// ApplyRefused means that server-side apply refuses an object, as it does one with a repeated key in a list.
	ApplyRefused = "apply-refused"
	// RepeatedObject means that the chart renders one object twice.
	RepeatedObject = "repeated-object"
	// SharedObject means that two releases render one object.
	SharedObject = "shared-object"
	// DroppedField means that the cluster does not store a field that the chart renders.
	DroppedField = "dropped-field"
	// ExpiringJob means that Kubernetes deletes a Job that Argo CD expects to stay.
	ExpiringJob = "expiring-job"
	// HookWaits means that a post hook waits for an object that may never become Healthy before the hook has run.
	HookWaits = "hook-waits"
)
