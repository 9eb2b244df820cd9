package render

import (
	"context"
	"errors"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestLookup(t *testing.T) {
	objects := []map[string]any{
		testkit.Object("apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: one}").Object,
		testkit.Object("apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: two}").Object,
		testkit.Object("apiVersion: v1, kind: Node, metadata: {name: c}").Object,
	}
	const changeThenRead = `{{ $_ := set (lookup "v1" "Node" "" "c") "kind" "x" }}` +
		`{{ (lookup "v1" "Node" "" "c").kind }}`
	for template, want := range map[string]string{
		`{{ (lookup "v1" "ConfigMap" "one" "a").metadata.name }}`: "a",
		`{{ lookup "v1" "ConfigMap" "two" "a" }}`:                 "map[]",
		`{{ lookup "v2" "ConfigMap" "one" "a" }}`:                 "map[]",
		`{{ len (lookup "v1" "ConfigMap" "one" "").items }}`:      "1",
		`{{ len (lookup "v1" "ConfigMap" "" "").items }}`:         "2",
		`{{ (lookup "v1" "Node" "one" "c").metadata.name }}`:      "c",
		`{{ lookup "v1" "Secret" "" "" }}`:                        "map[]",
		changeThenRead:                                            "Node",
	} {
		got := testkit.Must(renderText(t, Steered, withTemplate(template), Options{Lookup: LookupIn(objects)}))
		testkit.Equal(t, template, want, got)
	}
}

func TestLookupIsAskedOnceAndTraced(t *testing.T) {
	calls := 0
	findsNone := func(context.Context, Query) ([]map[string]any, error) {
		calls++
		return []map[string]any{}, nil
	}
	chart := withTemplate(`{{ (lookup "v1" "Pod" "ns" "").kind }}`).load()
	r := testkit.Must(Steered(chart, Options{ReleaseName: "rel", Lookup: findsNone}))
	testkit.Must(r.Render(t.Context(), Variant{}))
	output := testkit.Must(r.Render(t.Context(), Variant{Upgrade: true}))

	testkit.Equal(t, "calls", 1, calls)
	testkit.Equal(t, "an empty list", "PodList", output.Files[0].Text)
	want := []Lookup{{APIVersion: "v1", Kind: "Pod", Namespace: "ns", Template: "top/templates/a"}}
	testkit.Equal(t, "trace", want, output.Trace.Lookups)
}

func TestFailedLookupEndsTheRender(t *testing.T) {
	forbidden := errors.New("forbidden")
	opts := Options{Lookup: func(context.Context, Query) ([]map[string]any, error) { return nil, forbidden }}
	_, err := renderText(t, Steered, withTemplate(`{{ lookup "v1" "Pod" "ns" "a" }}`), opts)
	if !errors.Is(err, forbidden) || !errors.Is(err, ErrLookup) {
		t.Errorf("got %v", err)
	}
}
