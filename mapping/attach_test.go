package mapping_test

import (
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
)

func secretRule(pointers []string, expressions ...string) []argov1.ResourceIgnoreDifferences {
	return []argov1.ResourceIgnoreDifferences{
		{Kind: "Secret", Name: "s", JSONPointers: pointers, JQPathExpressions: expressions},
	}
}

func TestAttachWithoutBridge(t *testing.T) {
	const liveOnly = "select(.metadata.uid != null) | "
	oldRule := secretRule([]string{"/data/a", "/data/b-c"})
	for name, test := range map[string]struct {
		rules      []argov1.ResourceIgnoreDifferences
		serverSide bool
		codes      []string
	}{
		"the same rules": {rules: oldRule},
		"a new rule":     {rules: secretRule([]string{"/data/a", "/data/new"}), codes: []string{"unwritten-field"}},
		"the same fields in the other form": {
			rules: secretRule(nil, liveOnly+".data.a", liveOnly+`.data["b-c"]`), serverSide: true,
		},
		"live-only rules under client-side apply": {
			rules: secretRule(nil, liveOnly+".data.a"), codes: []string{"needs-server-side-diff"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			opts := mapping.Options{ServerSideApply: test.serverSide}
			installed := project(repository+release("web", fromRepository), opts)[0]
			installed.Attach(mapping.Rendered{Rules: oldRule})

			upgraded := project(repository+release("web", fromRepository+", values: {more: true}"), opts)[0]
			upgraded.Existing = installed.Application
			upgraded.Attach(mapping.Rendered{Rules: test.rules})
			testkit.Equal(t, "codes", test.codes, testkit.Codes(upgraded.Findings))
			isAutomated := upgraded.Application.Spec.SyncPolicy.IsAutomatedSyncEnabled()
			testkit.Equal(t, "automated sync", len(test.codes) == 0, isAutomated)

			again := project(repository+release("web", fromRepository+", values: {more: true}"), opts)[0]
			again.Existing = upgraded.Application
			again.Attach(mapping.Rendered{Rules: test.rules})
			testkit.Equal(t, "codes of the next conversion", test.codes, testkit.Codes(again.Findings))
		})
	}
}

func TestNoRetryIsEndless(t *testing.T) {
	for _, retries := range []string{"-1", "1000"} {
		spec := fromRepository + ", install: {remediation: {retries: " + retries + "}}"
		application := project(repository+release("web", spec), mapping.Options{})[0].Application
		testkit.Equal(t, retries+" retries", 10, application.Spec.SyncPolicy.Retry.Limit)
	}
}

func TestExtraRuleThatCannotWork(t *testing.T) {
	pointers := []string{"/data"}
	for name, rule := range map[string]argov1.ResourceIgnoreDifferences{
		"no kind":            {JSONPointers: pointers},
		"no field":           {Kind: "Secret"},
		"the group core":     {Group: "core", Kind: "Secret", JSONPointers: pointers},
		"a pattern for name": {Kind: "Secret", Name: "db-*", JSONPointers: pointers},
		"a bad pointer":      {Kind: "Secret", JSONPointers: []string{"data"}},
		"a bad expression":   {Kind: "Secret", JQPathExpressions: []string{".data["}},
	} {
		if (mapping.Options{ExtraRules: []argov1.ResourceIgnoreDifferences{rule}}).Validate() == nil {
			t.Errorf("a rule with %s passes", name)
		}
	}
}
