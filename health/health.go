package health

import (
	"cmp"
	"context"
	"fmt"
	"time"

	argohealth "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/hook"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// Status is a health state.
type Status string

// The states, from best to worst.
const (
	Healthy     Status = "Healthy"
	Suspended   Status = "Suspended"
	Progressing Status = "Progressing"
	Missing     Status = "Missing"
	Degraded    Status = "Degraded"
	Unknown     Status = "Unknown"
)

// Statuses returns the states, from best to worst.
func Statuses() []Status {
	return []Status{Healthy, Suspended, Progressing, Missing, Degraded, Unknown}
}

// Check is what decided on an object's health.
type Check string

// The checks, in the order in which they are tried.
const (
	// CheckPresence decides for an object that is absent or being deleted.
	CheckPresence Check = "presence"
	// CheckConfigured is a Lua script from argocd-cm.
	CheckConfigured Check = "argocd-cm"
	// CheckBundled is a Lua script that ships with Argo CD.
	CheckBundled Check = "bundled"
	// CheckBuiltIn is one of Argo CD's checks in Go.
	CheckBuiltIn Check = "built-in"
	// CheckKStatus is the fallback that [Options].KStatus allows.
	CheckKStatus Check = "kstatus"
	// CheckReported is the health in an Application's own status; only [Checker.Describe] uses it.
	CheckReported Check = "reported"
	// CheckNone means that nothing can judge the object. Argo CD shows no health for it; here it is Unknown.
	CheckNone Check = "none"
)

// Result is an object's health.
type Result struct {
	Status  Status `json:"health"`
	Message string `json:"message"`
	Check   Check  `json:"check"`
}

// Options configure a Checker.
type Options struct {
	// ArgoCDConfig is the data of the ConfigMap argocd-cm.
	ArgoCDConfig map[string]string
	// KStatus judges kinds that Argo CD has no check for by their conditions, as Flux does.
	KStatus bool
	// Timeout bounds one Lua script; the default is Argo CD's, one second.
	Timeout time.Duration
}

// Checker classifies objects. It compiles each script once, and is safe for concurrent use.
type Checker struct {
	opts    Options
	scripts *scripts
}

// NewChecker returns a Checker. It returns an error only if opts.ArgoCDConfig cannot be read.
// A script that does not compile is not an error: as in Argo CD, its objects are Unknown.
func NewChecker(opts Options) (*Checker, error) {
	opts.Timeout = cmp.Or(opts.Timeout, time.Second)
	scripts, err := loadScripts(opts.ArgoCDConfig)
	if err != nil {
		return nil, err
	}
	return &Checker{opts: opts, scripts: scripts}, nil
}

// Check returns the health of a live object, which is Missing for nil.
func (c *Checker) Check(ctx context.Context, object *unstructured.Unstructured) Result {
	if object == nil {
		return Result{Status: Missing, Check: CheckPresence}
	}
	// A hook's finalizer holds the object until Argo CD has seen how it ended, so its health still matters.
	if object.GetDeletionTimestamp() != nil && !hook.HasHookFinalizer(object) {
		return Result{Status: Progressing, Message: "Pending deletion", Check: CheckPresence}
	}
	if script := c.scripts.find(object.GroupVersionKind().GroupKind()); script != nil {
		return script.run(ctx, object.Object, c.opts.Timeout)
	}
	return c.checkInGo(object)
}

// checkInGo asks Argo CD's built-in check, and then kstatus if that is allowed.
func (c *Checker) checkInGo(object *unstructured.Unstructured) (result Result) {
	// These checks trust the API server to have filled in what they read, and panic on a manifest that lacks it.
	defer func() {
		if cause := recover(); cause != nil {
			result = unknown(CheckBuiltIn, "The object lacks a field that its check needs")
		}
	}()
	gvk := object.GroupVersionKind()
	if builtIn := argohealth.GetHealthCheckFunc(gvk); builtIn != nil {
		status, err := builtIn(object)
		if err != nil {
			return unknown(CheckBuiltIn, err.Error())
		}
		if status != nil {
			return Result{Status: Status(status.Status), Message: status.Message, Check: CheckBuiltIn}
		}
	}
	if c.opts.KStatus {
		return checkWithKStatus(object)
	}
	return unknown(CheckNone, fmt.Sprintf("Argo CD has no health check for %s", gvk.GroupKind()))
}

func checkWithKStatus(object *unstructured.Unstructured) Result {
	computed, err := kstatus.Compute(object)
	if err != nil {
		return unknown(CheckKStatus, err.Error())
	}
	result := Result{Message: computed.Message, Check: CheckKStatus}
	switch computed.Status {
	case kstatus.CurrentStatus:
		result.Status = Healthy
	case kstatus.InProgressStatus, kstatus.TerminatingStatus:
		result.Status = Progressing
	case kstatus.FailedStatus:
		result.Status = Degraded
	default:
		result.Status = Unknown
	}
	return result
}

// unknown is the result of a check that could not judge the object.
func unknown(check Check, message string) Result {
	return Result{Status: Unknown, Message: message, Check: check}
}
