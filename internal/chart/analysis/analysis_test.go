package analysis

import (
	"testing"

	"helm.sh/helm/v3/pkg/chart"

	"fmt"
	"slices"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func analysed(t *testing.T, template string, opts RuleOptions) *Result {
	c := &chart.Chart{Metadata: &chart.Metadata{Name: "a"}, Templates: []*chart.File{{Name: "templates/a.yaml", Data: []byte(template)}}}
	return testkit.Must(Chart(t.Context(), c, ChartOptions{ReleaseName: "r", Namespace: "ns", RuleOptions: opts}))
}

func secret(fields string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: s}, " + fields + "}"
}

const random = `"{{ randAlpha 8 | b64enc }}"`

func TestWhatGetsARule(t *testing.T) {
	for template, want := range map[string][]string{
		secret("data: {a: YQ==}"):                                                          nil,
		secret("data: {a: YQ==, b: " + random + "}"):                                       {"/data/b"},
		secret(`data: {a: "{{ now }}"}`):                                                   {"/data/a", "clock"},
		secret("data: {" + random + ": YQ==}"):                                             {"error:unstable-shape"},
		`{apiVersion: v1, kind: Secret, metadata: {name: "s{{ randAlpha 4 | lower }}"}}`:   {"error:unstable-name"},
		secret(`data: {a: "{{ .Release.IsInstall }}"}`):                                    {"release-state"},
		secret(`data: {a: "{{ (lookup "v1" "Secret" "ns" "s").data | default "YQ==" }}"}`): {"lookup"},
	} {
		result := analysed(t, template, RuleOptions{})
		var got []string
		for _, field := range result.Ignored() {
			got = append(got, field.Field)
		}
		testkit.Equal(t, template, want, append(got, testkit.Codes(result.Findings)...))
	}
}

func TestUpgrades(t *testing.T) {
	before := analysed(t, secret("data: {a: "+random+"}"), RuleOptions{})
	for after, want := range map[string][]string{
		"data: {a: " + random + ", fixed: YQ==}":       nil,
		"data: {a: " + random + ", b: " + random + "}": {"new-field"},
		"data: {a: YQ==}":           {"lost-password"},
		"data: {b: " + random + "}": {"lost-password", "unwritten-field"},
	} {
		previous := Previous{Rules: before.Rules, Render: func() *Result { return before }}
		testkit.Equal(t, after, want, testkit.Codes(analysed(t, secret(after), RuleOptions{}).AsUpgradeOf(previous).Findings))
	}
}

func TestAnApplicationWhoseServerSideDiffWouldFailIsAnError(t *testing.T) {
	template := secret(`immutable: true, data: {a: "{{ randAlpha 8 | b64enc }}"}`)
	for isServerSide, want := range map[bool]bool{true: true, false: false} {
		apply := Apply{Choice: FixedMode, Mode: rule.Mode{ServerSideApply: true, ServerSideDiff: isServerSide}}
		codes := testkit.Codes(analysed(t, template, RuleOptions{Apply: apply}).Findings)
		testkit.Equal(t, fmt.Sprint(codes), want, slices.Contains(codes, "error:no-server-side-diff"))
	}
}
