package health

import (
	"cmp"
	"context"

	argohealth "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/hook"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Resource is one object of an Application, as Git has it and as the cluster does. Either may be nil.
type Resource struct {
	Target, Live *unstructured.Unstructured
}

// isManaged reports whether Argo CD keeps the resource in sync. It does not for a hook or a skipped object.
func (r Resource) isManaged() bool {
	object := cmp.Or(r.Live, r.Target)
	if object == nil || hook.IsHook(object) {
		return false
	}
	return r.Target == nil || !hook.Skip(r.Target)
}

// Aggregate returns an Application's health as Argo CD 3.4 works it out: the
// worst of its live resources, or Missing if none is live. Hooks, kinds without
// a check, objects annotated to be ignored and the Application itself are left out.
func (c *Checker) Aggregate(ctx context.Context, application types.NamespacedName, resources []Resource) Status {
	worst := Healthy
	anyManaged, anyLive := false, false
	for _, resource := range resources {
		if !resource.isManaged() {
			continue
		}
		anyManaged = true
		if resource.Live == nil {
			continue
		}
		anyLive = true
		if status, counts := c.contribution(ctx, application, resource.Live); counts {
			worst = worseOf(worst, status)
		}
	}
	if anyManaged && !anyLive {
		return Missing
	}
	return worst
}

// contribution returns a live object's health, and whether that counts towards the Application's.
func (c *Checker) contribution(
	ctx context.Context, application types.NamespacedName, live *unstructured.Unstructured,
) (status Status, counts bool) {
	const ignoreAnnotation = "argocd.argoproj.io/ignore-healthcheck"
	if jsontree.Get[string](live.Object, "metadata", "annotations", ignoreAnnotation) == "true" {
		return "", false
	}
	result := c.Check(ctx, live)
	if result.Check == CheckNone {
		return "", false
	}
	if !isApplication(live) {
		return result.Status, true
	}
	// An Application may manage itself, or others. Argo CD does not pass on that another is Missing or Unknown.
	isItself := live.GetNamespace() == application.Namespace && live.GetName() == application.Name
	isPassedOn := result.Status != Missing && result.Status != Unknown
	return result.Status, !isItself && isPassedOn
}

func worseOf(a, b Status) Status {
	if argohealth.IsWorse(argohealth.HealthStatusCode(a), argohealth.HealthStatusCode(b)) {
		return b
	}
	return a
}

func isApplication(object *unstructured.Unstructured) bool {
	gvk := object.GroupVersionKind()
	return gvk.Group == "argoproj.io" && gvk.Kind == "Application"
}
