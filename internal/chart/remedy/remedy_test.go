package remedy_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/remedy"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

const existing = ".Values.existingSecret"

// ownSecret and itsReader make a chart that generates a password unless it is given an existing Secret.
var (
	ownSecret = unless(existing, secret("db", "password: "+generated))
	itsReader = deployment(env(variable(nameFrom(existing, "db"), "password")), "")
)

func webhook(annotations, caBundle string) string {
	return "{ apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, " +
		"metadata: { name: hook, annotations: { " + annotations + " } }, " +
		"webhooks: [{ name: a, clientConfig: { caBundle: '" + caBundle + "' } }] }"
}

func TestFindsRemedies(t *testing.T) {
	const certManager = ".Values.certManager.enabled"
	keepsDB := []string{"existingSecret=db", "db has [password], replaces [db]"}
	for _, c := range []struct {
		reason string
		chart  *chart.Chart
		want   []string
	}{{
		reason: "an existing Secret takes the name of the live one",
		chart:  chartOf("{existingSecret: '', extraEnvSecret: '', tlsSecret: ''}", ownSecret, itsReader),
		want:   keepsDB,
	}, {
		reason: "only a template names the setting",
		chart:  chartOf("", ownSecret, itsReader),
		want:   keepsDB,
	}, {
		reason: "nothing refers to the Secret",
		chart:  chartOf("", ownSecret),
		want:   keepsDB,
	}, {
		reason: "the setting is a map",
		chart: chartOf("existingSecret: {}", ownSecret,
			deployment(env(variable(nameFrom(existing+".name", "db"), "password")), "")),
		want: []string{"existingSecret.name=db", "db has [password], replaces [db]"},
	}, {
		reason: "the live Secret lacks the key that an existing one needs",
		chart: chartOf("", ownSecret, deployment(env(
			"{ name: P, valueFrom: { secretKeyRef: { name: "+nameFrom(existing, "db")+
				", key: {{ if "+existing+" }}other{{ else }}password{{ end }} } } }"), "")),
		want: []string{"existingSecret=rel-existingsecret", "rel-existingsecret has [other], replaces [db]"},
	}, {
		reason: "a switch leaves a Secret with a fixed name to the user",
		chart:  chartOf("createSecret: true", when(".Values.createSecret", secret("db", "password: "+generated))),
		want:   []string{"createSecret=false", "db has [password], replaces [db]"},
	}, {
		reason: "a switch and a name work only together",
		chart: chartOf("tls: {source: auto, secretName: ''}",
			when(`eq .Values.tls.source "auto"`, secret("tls", "tls.key: "+generated)),
			deployment("", `{ name: v, secret: { secretName: '`+
				`{{ if eq .Values.tls.source "auto" }}tls{{ else }}{{ .Values.tls.secretName }}{{ end }}' } }`)),
		want: []string{"tls.secretName=tls", "tls.source=secret", "tls has [tls.key], replaces [tls]"},
	}, {
		reason: "one field goes only with two names, and a third is needless",
		chart: chartOf("{aSecret: '', bSecret: '', cSecret: ''}",
			unless("and .Values.aSecret .Values.bSecret", secret("db", "both: "+generated)),
			deployment(env(
				variable(nameFrom(".Values.aSecret", "db"), "a"),
				variable(nameFrom(".Values.bSecret", "db"), "b"),
				variable(nameFrom(".Values.cSecret", "elsewhere"), "c")), "")),
		want: []string{
			"aSecret=rel-asecret", "bSecret=rel-bsecret",
			"rel-asecret has [a], replaces [db]", "rel-bsecret has [b], replaces [db]",
		},
	}, {
		reason: "two Secrets share a volume, and each keeps its own keys",
		chart: chartOf("", ownSecret, secret("fixed", "token: eA=="), deployment(
			"args: [/s/password, /s/token], volumeMounts: [{ name: v, mountPath: /s }]",
			"{ name: v, projected: { sources: [{ secret: { name: fixed } }, "+
				"{ secret: { name: "+nameFrom(existing, "db")+" } }] } }")),
		want: keepsDB,
	}, {
		reason: "the Pod mentions a file that the chart's Secret lacks",
		chart: chartOf("", ownSecret, deployment(
			"args: [--user-file=/s/user], volumeMounts: [{ name: v, mountPath: /s }]",
			"{ name: v, secret: { secretName: "+nameFrom(existing, "db")+" } }")),
		want: []string{"existingSecret=rel-existingsecret", "rel-existingsecret has [password user], replaces [db]"},
	}, {
		reason: "cert-manager issues the certificate and injects the CA",
		chart: chartOf("certManager: {enabled: false}",
			unless(certManager, secret("tls", "tls.key: "+generated)),
			when(certManager, object("cert-manager.io/v1", "Certificate", "tls", "spec: { secretName: tls }")),
			webhook(when(certManager, "cert-manager.io/inject-ca-from: ns/tls"), unless(certManager, generated)),
			deployment("", "{ name: v, secret: { secretName: tls } }")),
		want: []string{"certManager.enabled=true", "cert-manager"},
	}, {
		reason: "the setting is in an aliased subchart",
		chart: chartWith(map[string]string{
			"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, " +
				"dependencies: [{name: db, version: 1.0.0, alias: x}]}",
			"charts/db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
			"charts/db/templates/a.yaml": ownSecret + "\n---\n" + itsReader,
		}),
		want: []string{"x.existingSecret=db", "db has [password], replaces [db]"},
	}} {
		got := testkit.Must(remedy.Find(t.Context(), c.chart, options()))
		testkit.Equal(t, c.reason, c.want, describe(got.Remedy))
		testkit.Equal(t, c.reason, nil, got.Remaining)
	}
}

// In each of these charts a setting makes generated fields go away, and must be refused.
func TestRefusesHarm(t *testing.T) {
	const generate = ".Values.generate"
	second := unless(existing, secret("second", "token: "+generated))
	readsDB := variable(nameFrom(existing, "db"), "password")
	sidecar := unless(existing, "}, { name: sidecar")
	for reason, c := range map[string]*chart.Chart{
		"a component goes": chartOf("", ownSecret, itsReader,
			unless(existing, object("v1", "Service", "db", "spec: {}"))),
		"a container goes": chartOf("", ownSecret, deployment(env(readsDB)+sidecar, "")),
		"authentication goes": chartOf("generate: true", when(generate, secret("db", "password: "+generated)),
			deployment(env(when(generate, variable("db", "password"))), "")),
		"one of two passwords is no longer read": chartOf("", ownSecret, second,
			deployment(env(readsDB, unless(existing, variable("second", "token"))), "")),
		"a volume goes": chartOf("", ownSecret, second,
			deployment(env(readsDB), unless(existing, "{ name: v, secret: { secretName: second } }"))),
		"a password becomes a constant": chartOf("", ownSecret,
			secret("second", "token: {{ if "+existing+" }}eA=={{ else }}"+generated+"{{ end }}"),
			deployment(env(readsDB, variable("second", "token")), "")),
		"a variable becomes blank": chartOf("", ownSecret,
			deployment(env(readsDB, "{ name: T, value: '"+unless(existing, generated)+"' }"), "")),
		"the CA bundle becomes blank": chartOf("", ownSecret, itsReader, webhook("", unless(existing, generated))),
		"nothing takes the place": chartOf("generate: true",
			object("v1", "ConfigMap", "a", "data: { a: '"+when(generate, generated)+"' }")),
		"the name becomes the password": chartOf("clientSecret: ''",
			secret("db", "password: {{ .Values.clientSecret | default (randAlphaNum 9) | b64enc }}")),
		"the name becomes the password beside a real name": chartOf("{clientSecret: '', existingSecret: ''}",
			deployment(env(variable(nameFrom(existing, "elsewhere"), "a")), ""),
			secret("db", "password: {{ and "+existing+" .Values.clientSecret | default (randAlphaNum 9) | b64enc }}")),
		"the name becomes a password in the open": chartOf("clientSecret: ''",
			unless(".Values.clientSecret", secret("db", "password: "+generated)),
			object("v1", "ConfigMap", "a", "data: { password: '{{ .Values.clientSecret }}' }")),
		"something else begins to vary": chartOf("m: {a: 1, b: 1}", ownSecret, itsReader,
			object("v1", "ConfigMap", "a", "data: { a: '"+when(existing, "{{ keys .Values.m }}")+"' }")),
		"the CA bundle is still generated, and the certificate is not": chartOf("",
			"{{ $ca := randAlphaNum 9 | b64enc }}"+webhook("", "{{ $ca }}"),
			unless(existing, secret("db", "ca.crt: {{ $ca }}")),
			deployment("", "{ name: v, secret: { secretName: "+nameFrom(existing, "db")+" } }")),
		"cert-manager is asked for and not used": chartOf("useCertManager: false",
			unless(".Values.useCertManager", secret("db", "password: "+generated)),
			deployment(env(variable("db", "password")), "")),
		"the chart copies the Secret with lookup": chartOf("", ownSecret, itsReader, secret("copy", "url: '"+
			when(existing, `{{ dig "data" "password" "" (lookup "v1" "Secret" "ns" `+existing+`) }}`)+"'")),
	} {
		got := testkit.Must(remedy.Find(t.Context(), c, options()))
		testkit.Equal(t, reason, nil, describe(got.Remedy))
		if len(got.Remaining) == 0 {
			t.Errorf("%s: no field remains", reason)
		}
	}
}

func TestSaysWhatRemains(t *testing.T) {
	c := chartOf("", ownSecret, itsReader, secret("other", "token: "+generated))
	got := testkit.Must(remedy.Find(t.Context(), c, options()))
	other := finding.Object{Kind: "Secret", Namespace: "ns", Name: "other"}
	testkit.Equal(t, "fields before", 2, len(got.Before))
	testkit.Equal(t, "remaining", []remedy.Field{{Object: other, Path: "/data/token"}}, got.Remaining)
	testkit.Equal(t, "values", map[string]any{"existingSecret": "db"}, remedy.Values(got.Settings))
}

func TestGivesUpAtMaxTrials(t *testing.T) {
	opts := options()
	opts.MaxTrials = 1
	got := testkit.Must(remedy.Find(t.Context(), chartOf("aExistingSecret: ''", ownSecret, itsReader), opts))
	testkit.Equal(t, "gave up", true, got.GaveUp)
}

func TestErrorsQuoteNoValue(t *testing.T) {
	c := chartOf("password: hunter2", "{{ fail .Values.password }}")
	_, findErr := remedy.Find(t.Context(), c, options())
	_, byNameErr := remedy.ByName(t.Context(), c, options(), [][]string{{"token"}})
	for _, err := range []error{findErr, byNameErr} {
		if !errors.Is(err, remedy.ErrNoRender) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := remedy.Find(ctx, chartOf("", ownSecret), options()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
