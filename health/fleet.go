package health

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/jsontree"
)

// Item is one object of a fleet.
type Item struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Result
	// Sync is an Application's sync state: Synced, OutOfSync or Unknown.
	Sync   string            `json:"sync,omitempty"`
	Labels map[string]string `json:"-"`
}

// Describe checks an object for a fleet view. An Application has the health that Argo CD has written into it.
func (c *Checker) Describe(ctx context.Context, object *unstructured.Unstructured) Item {
	item := Item{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), Labels: object.GetLabels()}
	if !isApplication(object) {
		item.Result = c.Check(ctx, object)
		return item
	}
	status := func(keys ...string) string { return jsontree.Get[string](object.Object["status"], keys...) }
	item.Result = Result{Status: Status(status("health", "status")), Message: status("health", "message"), Check: CheckReported}
	if !slices.Contains(Statuses(), item.Status) {
		item.Status, item.Message = Unknown, "Argo CD has reported no health"
	}
	if item.Sync = status("sync", "status"); item.Sync == "" {
		item.Sync = "Unknown"
	}
	return item
}

// Filter picks items as the Harness GitOps dashboard does. An empty field picks all.
type Filter struct {
	// Health and Sync each pick the items in any of their states.
	Health []Status
	Sync   []string
	// Labels are terms that all have to match. "key:value", or kubectl's "key=value", is exact. A bare term
	// matches part of a key or a value, in any case, and so of the service and the environment.
	Labels []string
}

// Matches reports whether the filter picks the item. An item that nothing can judge has no health to match.
func (f Filter) Matches(item Item) bool {
	return (len(f.Health) == 0 || item.Check != CheckNone && slices.Contains(f.Health, item.Status)) &&
		(len(f.Sync) == 0 || slices.Contains(f.Sync, item.Sync)) &&
		!slices.ContainsFunc(f.Labels, func(term string) bool { return !matchesLabel(term, item.Labels) })
}

func matchesLabel(term string, labels map[string]string) bool {
	if key, want, exact := strings.Cut(strings.Replace(term, "=", ":", 1), ":"); exact {
		value, has := labels[strings.TrimSpace(key)]
		return has && value == strings.TrimSpace(want)
	}
	term = strings.ToLower(term)
	for key, value := range labels {
		if strings.Contains(strings.ToLower(key), term) || strings.Contains(strings.ToLower(value), term) {
			return true
		}
	}
	return false
}

// Summary counts a fleet.
type Summary struct {
	Total int `json:"total"`
	// Health has every state. It leaves out the Unchecked items, which nothing can judge.
	Health    map[Status]int `json:"health"`
	Unchecked int            `json:"unchecked"`
	Sync      map[string]int `json:"sync"`
}

// Summarize counts items by state.
func Summarize(items []Item) Summary {
	summary := Summary{Total: len(items), Health: map[Status]int{}, Sync: map[string]int{}}
	for _, status := range Statuses() {
		summary.Health[status] = 0
	}
	for _, item := range items {
		if item.Check == CheckNone {
			summary.Unchecked++
		} else {
			summary.Health[item.Status]++
		}
		if item.Sync != "" {
			summary.Sync[item.Sync]++
		}
	}
	return summary
}
