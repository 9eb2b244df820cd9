package health

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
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
	item := Item{
		Kind:      object.GetKind(),
		Namespace: object.GetNamespace(),
		Name:      object.GetName(),
		Labels:    object.GetLabels(),
	}
	if !isApplication(object) {
		item.Result = c.Check(ctx, object)
		return item
	}
	status := object.Object["status"]
	item.Sync = cmp.Or(jsontree.Get[string](status, "sync", "status"), "Unknown")
	item.Result = Result{
		Status:  Status(jsontree.Get[string](status, "health", "status")),
		Message: jsontree.Get[string](status, "health", "message"),
		Check:   CheckReported,
	}
	if !slices.Contains(Statuses(), item.Status) {
		item.Result = unknown(CheckReported, "Argo CD has reported no health")
	}
	// The sync's own message can quote a manifest, so it is left to a finding that cuts it.
	if phase := jsontree.Get[string](status, "operationState", "phase"); phase == "Failed" || phase == "Error" {
		item.Message = strings.TrimSpace("The last sync has failed. " + item.Message)
	}
	return item
}

// Filter picks items as the Harness GitOps dashboard does. An empty field picks all.
type Filter struct {
	// Health and Sync each pick the items in any of their states.
	Health []Status
	Sync   []string
	// Labels are terms that all have to match. "key:value", or kubectl's "key=value", is exact. A bare term
	// matches part of any key or value, in any case, and so also finds Harness's service and environment.
	Labels []string
}

// Matches reports whether the filter picks the item. An item that nothing can judge has no health to match.
func (f Filter) Matches(item Item) bool {
	healthMatches := item.Check != CheckNone && slices.Contains(f.Health, item.Status)
	if len(f.Health) > 0 && !healthMatches {
		return false
	}
	if len(f.Sync) > 0 && !slices.Contains(f.Sync, item.Sync) {
		return false
	}
	for _, term := range f.Labels {
		if !matchesLabel(term, item.Labels) {
			return false
		}
	}
	return true
}

func matchesLabel(term string, labels map[string]string) bool {
	key, want, isExact := strings.Cut(strings.Replace(term, "=", ":", 1), ":")
	if isExact {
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
	// Sync counts the Applications by their sync state.
	Sync map[string]int `json:"sync"`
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
