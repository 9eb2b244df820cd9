package bridge_test

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

// messagesOf converts a release of a chart that can take its password by name, and returns the messages of one code.
func messagesOf(t *testing.T, code, spec string, opts bridge.Options) string {
	t.Helper()
	chart := chartserver.Chart{Name: "c", Version: "1.0.0", Files: map[string]string{
		"values.yaml": "auth: {password: '', existingSecret: ''}",
		"templates/all.yaml": "{{ if not .Values.auth.existingSecret }}" +
			secretDocument("db", "data: {password: {{ default (randAlpha 12) .Values.auth.password | b64enc }} }") +
			"{{ end }}" + workloadDocument("apps/v1", "Deployment", "containers: [{name: c, env: [{name: P, valueFrom: "+
			`{secretKeyRef: {key: password, name: {{ default "db" .Values.auth.existingSecret }} } } }] }]`),
	}}
	text := document("source.toolkit.fluxcd.io/v1", "HelmRepository", "s", "spec: {url: 'http://127.0.0.1:1'}") +
		secretDocument("values", "stringData: {values.yaml: 'auth: {password: hunter2}', plain: hunter2}") +
		document("helm.toolkit.fluxcd.io/v2", "HelmRelease", "r",
			"spec: {chart: {spec: {chart: c, version: 1.0.0, sourceRef: {kind: HelmRepository, name: s}}}, "+spec+"}")
	reading := fluxrepo.Options{Stdin: strings.NewReader(text), Namespace: "ns"}
	input := testkit.Must(fluxrepo.Read(t.Context(), []string{"-"}, reading)).Input()
	opts.ChartsDir = testkit.Folder(t, chart.Under("c/"))

	var messages string
	for _, f := range testkit.Must(bridge.ConvertAll(t.Context(), input, opts))[0].Findings {
		if f.Code == code {
			messages += f.Message
		}
	}
	return messages
}

func TestBlockedReleaseLearnsWhichValueTakesASecret(t *testing.T) {
	for _, ref := range []string{
		"name: values",
		"name: values, valuesKey: plain, targetPath: auth.password",
		"name: absent",
	} {
		got := messagesOf(t, finding.SecretValues, "valuesFrom: [{kind: Secret, "+ref+"}]", bridge.Options{})
		if !strings.Contains(got, "In place of auth.password, set auth.existingSecret: db.") || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q", ref, got)
		}
	}
}

func TestRemedyIsSearchedOnRequest(t *testing.T) {
	testkit.Equal(t, "without the option", "", messagesOf(t, finding.Remedy, "", bridge.Options{}))
	got := messagesOf(t, finding.Remedy, "", bridge.Options{FindRemedies: true})
	for _, want := range []string{"auth.existingSecret: db", "with the keys: password", "Prune=false"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
