package contrast_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/argobridge/argobridge/internal/chart/contrast"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const (
	template  = "web/templates/a.yaml"
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  fixed: x\n"
	// password is in the Secret that lookups find.
	password  = "hunter2"
	getSecret = `{{ $old := lookup "v1" "Secret" "ns" "old" }}`
)

func chartOf(values, text string) *chart.Chart {
	files := map[string]string{"values.yaml": values, "templates/a.yaml": text}
	archive := chartserver.Chart{Name: "web", Version: "1.0.0", Files: files}.Archive()
	return testkit.Must(loader.LoadArchive(bytes.NewReader(archive)))
}

func options() sampler.Options {
	return sampler.Options{ReleaseName: "rel", Namespace: "ns"}
}

func withCluster() sampler.Options {
	opts := options()
	opts.Lookup = render.LookupIn([]map[string]any{
		testkit.Object("apiVersion: v1, kind: ServiceAccount, metadata: {name: shop, namespace: ns, uid: id-1}").Object,
		testkit.Object("apiVersion: v1, kind: Secret, metadata: {name: old, namespace: ns}, " +
			"data: {pass: " + base64.StdEncoding.EncodeToString([]byte(password)) + ", user: YWRtaW4=}").Object,
	})
	return opts
}

func inConfigMap(name, field string, change contrast.Change, generated bool) contrast.Difference {
	key := manifest.Key{Kind: "ConfigMap", Namespace: "ns", Name: name}
	return contrast.Difference{Object: key, Template: template, Field: field, Change: change, Generated: generated}
}

func differing(differences ...contrast.Difference) contrast.Result {
	return contrast.Result{Compared: true, Differences: differences}
}

func TestHelms(t *testing.T) {
	for _, c := range []struct {
		reason, values, data string
		want                 contrast.Result
	}{{
		reason: "nothing can differ, so there is one render",
		values: "a: 1", data: "  a: {{ .Values.a }}-{{ .Chart.Name }}",
	}, {
		reason: "a null that nothing prints, beside values that are generated",
		values: "a: null",
		data:   `  a: {{ list (randAlphaNum 9) now (genCA "x" 1).Cert (bcrypt "x") | toString | quote }}`,
		want:   differing(),
	}, {
		reason: "a null that is printed",
		values: "config: {proxy: null}", data: "  config: {{ toJson .Values.config | quote }}",
		want: differing(inConfigMap("app", "/data/config", contrast.Changed, false)),
	}, {
		reason: "a field that is null on one side and absent on the other",
		values: "spec: {a: null, b: 1}", data: "spec: {{ toJson .Values.spec }}",
		want: differing(),
	}, {
		reason: "Helm 4 loses a generated key",
		values: "keys: {session: null}", data: "{{ range $k, $_ := .Values.keys }}  {{ $k }}: {{ uuidv4 }}{{ end }}",
		want: differing(inConfigMap("app", "/data/session", contrast.Removed, true)),
	}, {
		reason: "a second document adds an object",
		values: "a: 1\n---\nb: 1",
		data:   "{{ if .Values.b }}---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}{{ end }}",
		want:   differing(inConfigMap("b", "", contrast.Added, false)),
	}, {
		reason: "the templates ask for the version of Helm",
		data:   "list: [{{ .Capabilities.HelmVersion.Version }}]",
		want:   differing(inConfigMap("app", "/list/0", contrast.Changed, false)),
	}, {
		reason: "Helm 3 lacks a function",
		data:   "  a: {{ mustToYaml 1 }}",
		want:   contrast.Result{Compared: true, FirstFails: &contrast.Failure{Place: template + ":6"}},
	}, {
		reason: "a chart that fails only with stand-ins",
		values: "a: null", data: `{{ if lt (len (genPrivateKey "ecdsa")) 150 }}{{ fail "short" }}{{ end }}`,
		want: differing(),
	}} {
		got := testkit.Must(contrast.Helms(t.Context(), chartOf(c.values, configMap+c.data), options()))
		testkit.Equal(t, c.reason, c.want, *got)
	}
}

func TestPostRenderComesBeforeTheComparison(t *testing.T) {
	opts := options()
	opts.PostRender = func([]*manifest.Object) ([]*manifest.Object, error) { return nil, nil }
	c := chartOf("", configMap+"  a: {{ .Capabilities.HelmVersion.Version }}")
	testkit.Equal(t, "differs", false, testkit.Must(contrast.Helms(t.Context(), c, opts)).Differs())
}

func TestVendorSuffix(t *testing.T) {
	c := chartOf("", configMap+`  gke: {{ contains "gke" .Capabilities.KubeVersion.Version }}`)
	for version, want := range map[string]contrast.Result{
		"1.33.4":       {},
		"1.33.4-eks-1": differing(),
		"1.33.4-gke.1": differing(inConfigMap("app", "/data/gke", contrast.Changed, false)),
	} {
		opts := options()
		opts.KubeVersion = version
		testkit.Equal(t, version, want, *testkit.Must(contrast.VendorSuffix(t.Context(), c, opts)))
	}
}

func TestLookups(t *testing.T) {
	const identity = `  id: {{ dig "metadata" "uid" "none" (lookup "v1" "ServiceAccount" "ns" "shop") }}`
	call := func(kind, name string, found bool) []render.Lookup {
		return []render.Lookup{
			{APIVersion: "v1", Kind: kind, Namespace: "ns", Name: name, Template: template, Found: found},
		}
	}
	for _, c := range []struct {
		reason, data string
		want         contrast.Result
		lookups      []render.Lookup
	}{{
		reason: "no lookup, so there is one render",
		data:   "  a: {{ uuidv4 }}-{{ .Release.Revision }}",
	}, {
		reason:  "nothing is found",
		data:    `  a: {{ len (lookup "v1" "Secret" "ns" "other") }}`,
		want:    differing(),
		lookups: call("Secret", "other", false),
	}, {
		reason:  "an identity is lost",
		data:    identity,
		want:    differing(inConfigMap("app", "/data/id", contrast.Changed, false)),
		lookups: call("ServiceAccount", "shop", true),
	}, {
		reason:  "only an upgrade looks",
		data:    "{{ if .Release.IsUpgrade }}" + identity + "{{ else }}  id: none{{ end }}",
		want:    differing(inConfigMap("app", "/data/id", contrast.Changed, false)),
		lookups: call("ServiceAccount", "shop", true),
	}, {
		reason:  "a password is read back",
		data:    getSecret + `  pass: {{ dig "data" "pass" (randAlphaNum 9) $old }}`,
		want:    differing(inConfigMap("app", "/data/pass", contrast.Changed, true)),
		lookups: call("Secret", "old", true),
	}, {
		reason:  "the chart cannot do without",
		data:    getSecret + `  a: {{ $old.data.pass }}`,
		want:    contrast.Result{Compared: true, FirstFails: &contrast.Failure{Place: template + ":6"}},
		lookups: call("Secret", "old", true),
	}, {
		reason:  "the keys of a Secret are no secret",
		data:    getSecret + `{{ range $k, $v := omit ($old.data | default dict) "pass" }}  {{ $k }}: x{{ end }}`,
		want:    differing(inConfigMap("app", "/data/user", contrast.Added, false)),
		lookups: call("Secret", "old", true),
	}} {
		c.want.Lookups = c.lookups
		got := testkit.Must(contrast.Lookups(t.Context(), chartOf("", configMap+c.data), withCluster()))
		testkit.Equal(t, c.reason, c.want, *got)
	}
}

func TestNoValueOfASecretComesOut(t *testing.T) {
	for reason, text := range map[string]string{
		"as a key":            "  {{ $pass }}: x",
		"encoded":             "  {{ $old.data.pass }}: x",
		"in capitals":         "  {{ upper $pass }}: x",
		"as a word we know":   "  {{ $old.data.user | b64dec }}: x # admin",
		"as a name":           "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a-{{ $pass }}}}",
		"in the next lookup":  `  a: {{ len (lookup "v1" "Pod" "ns" $pass) }}`,
		"in a failure":        "{{ fail $pass }}",
		"in a broken result":  "  a: *{{ $pass }}",
		"when neither render": `{{ fail $pass }}{{ else }}{{ fail "no" }}`,
	} {
		text = configMap + getSecret + "{{ if $old }}{{ $pass := b64dec $old.data.pass }}" + text + "{{ end }}"
		result, err := contrast.Lookups(t.Context(), chartOf("", text), withCluster())
		told := fmt.Sprint(err)
		if err == nil {
			testkit.Equal(t, reason, true, result.Differs())
			told = fmt.Sprint(result, result.SecondFails)
		}
		for _, form := range []string{password, "aHVudGVyMg", "admin"} {
			if strings.Contains(strings.ToLower(told), strings.ToLower(form)) {
				t.Errorf("%s: %s", reason, told)
			}
		}
	}
}

func TestErrors(t *testing.T) {
	forbidden := errors.New("forbidden")
	failing := options()
	failing.Lookup = func(context.Context, render.Query) ([]map[string]any, error) { return nil, forbidden }
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()

	expect := func(want error) func(*contrast.Result, error) {
		return func(_ *contrast.Result, got error) {
			t.Helper()
			if !errors.Is(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	}
	expect(forbidden)(contrast.Lookups(t.Context(), chartOf("", getSecret), failing))
	expect(contrast.ErrNeitherRenders)(contrast.Helms(t.Context(), chartOf("", `{{ fail "no" }}`), options()))
	expect(contrast.ErrNeitherRenders)(contrast.Helms(t.Context(), nil, options()))
	expect(render.ErrLimit)(contrast.Helms(t.Context(), chartOf("", `{{ until 9000000 }}`), options()))
	expect(context.Canceled)(contrast.Helms(cancelled, chartOf("", ""), options()))
	if _, err := contrast.Lookups(t.Context(), chartOf("", ""), options()); err == nil {
		t.Error("Lookups ran without a function")
	}
}
