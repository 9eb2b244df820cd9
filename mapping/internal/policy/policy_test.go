package policy

import (
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

func TestAutomation(t *testing.T) {
	held := []finding.Finding{{Severity: finding.Warning, Effect: finding.Holds}}
	for name, test := range map[string]struct {
		opts     Options
		findings []finding.Finding
		want     string
	}{
		"nothing holds":      {findings: []finding.Finding{{Severity: finding.Warning}}, want: `{"prune":true,"enabled":true}`},
		"a hold":             {findings: held, want: `{"prune":true,"enabled":false}`},
		"an error":           {findings: []finding.Finding{{Severity: finding.Error}}, want: `{"prune":true,"enabled":false}`},
		"a hold before 3.1":  {opts: Options{ArgoVersion: "3.0"}, findings: held, want: "null"},
		"no hold before 3.1": {opts: Options{ArgoVersion: "3.0", NoPrune: true}, want: "{}"},
		"by hand":            {opts: Options{Sync: SyncManual}, want: "null"},
	} {
		testkit.Equal(t, name, test.want, jsontree.Canonical(testkit.Must(NewSettings(test.opts)).Automation(false, test.findings)))
	}
}

func TestWaves(t *testing.T) {
	// Each word names what the subject at that position needs.
	for needs, want := range map[string]string{"- a ab": " 1 2", "c - b": "2  1", "b a -": "cycle cycle "} {
		var subjects []*Subject
		for i, names := range strings.Fields(needs) {
			s := &Subject{Place: report.Place{Object: finding.Object{Name: "abc"[i : i+1]}}, Application: &argov1.Application{Annotations: map[string]string{}}}
			for _, name := range strings.Trim(names, "-") {
				s.Needs = append(s.Needs, Need{On: finding.Object{Name: string(name)}})
			}
			subjects = append(subjects, s)
		}
		AssignWaves(subjects)
		var got []string
		for _, s := range subjects {
			wave := s.Application.Annotations[argocd.WaveAnnotation]
			if finding.Has(s.Findings, finding.DependencyCycle) {
				wave = "cycle"
			}
			got = append(got, wave)
		}
		testkit.Equal(t, needs, want, strings.Join(got, " "))
	}
}
