package bridge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

func TestADangerousUpgradeIsHeldUntilItIsAccepted(t *testing.T) {
	const claim = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } }"
	note := document("v1", "ConfigMap", "note", "data: {k: v}")
	for name, template := range map[string]string{
		"data-loss PersistentVolumeClaim ns/data": "{{ if not .Values.more }}" + document("v1", "PersistentVolumeClaim", "data", claim) + "{{ end }}",
		"update-refused ConfigMap ns/fixed":       document("v1", "ConfigMap", "fixed", "immutable: true, data: {k: x"+ifMore("y")+" }"),
		"hook-only ConfigMap ns/hook":             document("v1", "ConfigMap", "hook, annotations: {helm.sh/hook: pre-upgrade} ", "data: {k: x"+ifMore("y")+" }"),
	} {
		t.Run(name, func(t *testing.T) {
			chart, held := lifeChart{template: note + template}, strings.Fields(name)[:1]
			installed := chart.convert(t, nil, "").Application
			upgraded := chart.convert(t, installed, "more: true")
			testkit.Equal(t, "the upgrade", held, lifeOutcomeOf(t, upgraded).HeldBy)
			testkit.Equal(t, "converting again", held, lifeOutcomeOf(t, chart.convert(t, upgraded.Application, "more: true")).HeldBy)

			synced := upgraded.Application.DeepCopy()
			synced.Status.History = argov1.RevisionHistories{{Source: *synced.Spec.Source}}
			testkit.Equal(t, "after a sync by hand", nil, lifeOutcomeOf(t, chart.convert(t, synced, "more: true")).HeldBy)

			chart.accept = []string{name}
			testkit.Equal(t, "accepted", nil, lifeOutcomeOf(t, chart.convert(t, upgraded.Application, "more: true")).HeldBy)
		})
	}
}

func TestPodsRestartWhenTheirKeptChecksumWouldChange(t *testing.T) {
	chart := lifeChart{template: document("apps/v1", "Deployment", "web", `spec: {selector: {matchLabels: {a: b} }, template: {
metadata: {labels: {a: b}, annotations: {{ dict "sum" (print uuidv4 " level=" .Values.level | sha256sum) | merge (deepCopy (.Values.podAnnotations | default dict)) | toJson }} },
spec: {containers: [{name: a, image: b}]} } }`)}
	var application *argov1.Application
	var marks []string
	for _, values := range []string{"level: 1", "level: 1, unused: 1", "level: 2", "level: 2, unused: 1", "level: 1", "level: 2"} {
		release := chart.convert(t, application, values)
		testkit.Equal(t, values, nil, lifeOutcomeOf(t, release).HeldBy)
		application = release.Application
		marks = append(marks, fmt.Sprint(application.Spec.Source.Helm.Parameters))
	}
	testkit.Equal(t, "at first", "[] []", marks[0]+" "+marks[1])
	testkit.Equal(t, "without a change", marks[2], marks[3])
	testkit.Equal(t, "one mark for each change", 4, len(slices.Compact(slices.Sorted(slices.Values(marks)))))
}

func TestARuleThatHidesConfigurationHoldsOnlyANewApplication(t *testing.T) {
	chart := lifeChart{template: document("v1", "ConfigMap", "c", "data: {k: mode {{ .Values.mode }} and "+randomText+" }")}
	converted := chart.convert(t, nil, "mode: fast")
	testkit.Equal(t, "at its conversion", []string{finding.HiddenText}, lifeOutcomeOf(t, converted).HeldBy)
	converted.Application.Spec.SyncPolicy.Automated.Enabled = nil
	testkit.Equal(t, "in use", nil, lifeOutcomeOf(t, chart.convert(t, converted.Application, "mode: fast")).HeldBy)
	testkit.Equal(t, "at a hidden change", []string{finding.HiddenChange}, lifeOutcomeOf(t, chart.convert(t, converted.Application, "mode: slow")).HeldBy)
}
