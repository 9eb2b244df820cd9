// Package health answers "is this healthy?" as Argo CD would, without a running
// Argo CD: for one object, for an Application and for a fleet. It also turns an
// Application's state into the conditions of a HelmRelease.
package health

import (
	"cmp"
	"context"
	"fmt"
	"time"

	argohealth "github.com/argoproj/gitops-engine/pkg/health"
	"github.com/argoproj/gitops-engine/pkg/sync/hook"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/argobridge/argobridge/internal/jsontree"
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

// NewChecker fails if the configuration cannot be read. A script that does not
// compile is no error: as in Argo CD, its objects are Unknown.
func NewChecker(opts Options) (*Checker, error) {
	opts.Timeout = cmp.Or(opts.Timeout, time.Second)
	scripts, err := loadScripts(opts.ArgoCDConfig)
	if err != nil {
		return nil, err
	}
	return &Checker{opts: opts, scripts: scripts}, nil
}

// Check returns the health of a live object, which is Missing for nil.
func (c *Checker) Check(ctx context.Context, object *unstructured.Unstructured) (result Result) {
	switch {
	case object == nil:
		return Result{Status: Missing, Check: CheckPresence}
	case object.GetDeletionTimestamp() != nil && !hook.HasHookFinalizer(object):
		return Result{Status: Progressing, Message: "Pending deletion", Check: CheckPresence}
	}
	gvk := object.GroupVersionKind()
	if script := c.scripts.find(gvk.GroupKind()); script != nil {
		return script.run(ctx, object.Object, c.opts.Timeout)
	}
	// Upstream's checks trust the API server to have filled in what they read.
	defer func() {
		if recover() != nil {
			result = Result{Status: Unknown, Message: "The object lacks a field that its check needs", Check: CheckBuiltIn}
		}
	}()
	if builtIn := argohealth.GetHealthCheckFunc(gvk); builtIn != nil {
		switch status, err := builtIn(object); {
		case err != nil:
			return Result{Status: Unknown, Message: err.Error(), Check: CheckBuiltIn}
		case status != nil:
			return Result{Status: Status(status.Status), Message: status.Message, Check: CheckBuiltIn}
		}
	}
	if c.opts.KStatus {
		return byKStatus(object)
	}
	return Result{Status: Unknown, Message: fmt.Sprintf("Argo CD has no health check for %s", gvk.GroupKind()), Check: CheckNone}
}

func byKStatus(object *unstructured.Unstructured) Result {
	computed, err := kstatus.Compute(object)
	if err != nil {
		return Result{Status: Unknown, Message: err.Error(), Check: CheckKStatus}
	}
	status := map[kstatus.Status]Status{
		kstatus.CurrentStatus: Healthy, kstatus.InProgressStatus: Progressing, kstatus.TerminatingStatus: Progressing, kstatus.FailedStatus: Degraded,
	}[computed.Status]
	return Result{Status: cmp.Or(status, Unknown), Message: computed.Message, Check: CheckKStatus}
}

// Resource is one object of an Application, as Git has it and as the cluster does. Either may be nil.
type Resource struct {
	Target, Live *unstructured.Unstructured
}

// Aggregate returns an Application's health as Argo CD 3.4 works it out: the
// worst of its live resources, or Missing if none is live. Hooks, kinds without
// a check, objects annotated to be ignored and the Application itself are left out.
func (c *Checker) Aggregate(ctx context.Context, application types.NamespacedName, resources []Resource) Status {
	worst, anyResource, anyLive := Healthy, false, false
	worsen := func(status Status) {
		if argohealth.IsWorse(argohealth.HealthStatusCode(worst), argohealth.HealthStatusCode(status)) {
			worst = status
		}
	}
	for _, resource := range resources {
		object, live := cmp.Or(resource.Live, resource.Target), resource.Live
		if object == nil || hook.IsHook(object) || resource.Target != nil && hook.Skip(resource.Target) {
			continue
		}
		anyResource, anyLive = true, anyLive || live != nil
		if live == nil || jsontree.Get[string](live.Object, "metadata", "annotations", "argocd.argoproj.io/ignore-healthcheck") == "true" {
			continue
		}
		switch result := c.Check(ctx, live); {
		case result.Check == CheckNone:
		case !isApplication(live):
			worsen(result.Status)
		case (live.GetNamespace() != application.Namespace || live.GetName() != application.Name) && result.Status != Missing && result.Status != Unknown:
			worsen(result.Status)
		}
	}
	if anyResource && !anyLive {
		worsen(Missing)
	}
	return worst
}

func isApplication(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().GroupKind().String() == "Application.argoproj.io"
}
