package carry_test

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"k8s.io/client-go/util/cert"

	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/carry"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// release is a chart's objects in a cluster that stores them as they are.
type release struct {
	t        *testing.T
	chart    *chart.Chart
	objects  []*manifest.Object
	memory   carry.Memory
	revision int
	now      time.Time
}

func newRelease(t *testing.T, template string) *release {
	archive := chartserver.Chart{Name: "shop", Version: "1.0.0", Files: map[string]string{"templates/all.yaml": template}}.Archive()
	return &release{t: t, chart: testkit.Must(loader.LoadArchive(bytes.NewReader(archive))), now: time.Now()}
}

func (r *release) render(values map[string]any, edit func(*carry.Options)) error {
	var live []map[string]any
	for _, o := range r.objects {
		live = append(live, o.Placed().Object)
	}
	opts := carry.Options{
		ReleaseName: "shop", Namespace: "shop", Values: values, Lookup: render.LookupIn(live), Helm: render.Helm4,
		State: render.State{Revision: r.revision, Time: r.now}, Memory: r.memory, Seed: strconv.Itoa(r.revision),
		IsDeployed: func(o *manifest.Object) bool { return o.Role() != manifest.IdleHook },
	}
	edit(&opts)
	objects, memory, err := carry.Render(r.t.Context(), r.chart, opts)
	if err == nil {
		r.objects, r.memory = objects, memory
	}
	return err
}

func (r *release) text() string {
	contents := make([]any, len(r.objects))
	for i, o := range r.objects {
		contents[i] = o.Content
	}
	return jsontree.Canonical([]any{contents, r.memory})
}

// deploy makes a new revision, and checks that a second render of it gives the same.
func (r *release) deploy(values map[string]any) {
	r.t.Helper()
	r.revision++
	testkit.Check(r.render(values, func(o *carry.Options) { o.IsNewRevision = true }))
	first := r.text()
	testkit.Check(r.render(values, func(*carry.Options) {}))
	testkit.Equal(r.t, "a second render", first, r.text())
}

// field returns the decoded value at "KIND POINTER".
func (r *release) field(place string) string {
	kind, pointer, _ := strings.Cut(place, " ")
	for _, o := range r.objects {
		if value, isText := jsontree.At(o.Content, pointer).(string); isText && o.Kind == kind {
			layers := analysis.Layers(value)
			return layers[min(len(layers)-1, strings.Count(kind, "Secret"))]
		}
	}
	return ""
}

func secret(lines ...string) string {
	return "---\napiVersion: v1\nkind: Secret\nmetadata: {name: app}\ndata:\n  " + strings.Join(lines, "\n  ") + "\n"
}

func deployment(annotation string) string {
	return "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: app}\nspec:\n  template:\n    metadata:\n      annotations:\n        " +
		annotation + "\n    spec: {containers: [{name: app}]}\n"
}

const (
	password = "Secret /data/password"
	config   = "Secret /data/config"
	checksum = "Deployment /spec/template/metadata/annotations/checksum"
	lookedUp = `{{ dig "data" "password" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" "shop" "app") }}`
)

func withChecksum(lines ...string) string {
	return `{{- define "secret" }}` + "\n" + secret(lines...) + `{{ end }}{{ include "secret" . }}` +
		deployment(`checksum: {{ include "secret" . | sha256sum }}`)
}

func TestUpgrades(t *testing.T) {
	const drawn, level = "{{ $p := randAlphaNum 16 }}\n", "level: {{ .Values.level | b64enc }}"
	for name, test := range map[string]struct {
		template string
		// The upgrade sets level from info to debug, and other to true.
		stays, changes []string
		// quotes has, for some fields after the upgrade, the field whose value is a part of it.
		quotes map[string]string
	}{
		"a password":            {template: secret("password: {{ randAlphaNum 16 | b64enc }}", level), stays: []string{password}},
		"random bytes":          {template: secret("password: {{ randBytes 16 }}", "{{ if .Values.other }}new: {{ randBytes 8 }}{{ end }}"), stays: []string{password}},
		"one that is set":       {template: secret(`password: {{ ternary "mine" (randAlpha 9) (not (not .Values.other)) | b64enc }}`), changes: []string{password}},
		"one that is unset":     {template: secret(`password: {{ ternary (randAlpha 9) "mine" (not (not .Values.other)) | b64enc }}`), stays: []string{password}},
		"an unchanged checksum": {template: withChecksum("password: {{ randAlphaNum 16 | b64enc }}"), stays: []string{password, checksum}},
		"a changed checksum":    {template: withChecksum("password: {{ randAlphaNum 16 | b64enc }}", level), stays: []string{password}, changes: []string{checksum}},
		"a lookup, unchanged":   {template: withChecksum("password: " + lookedUp), stays: []string{password, checksum}},
		"a lookup, changed":     {template: withChecksum("password: "+lookedUp, level), stays: []string{password}, changes: []string{checksum}},
		"a mark for restarts":   {template: deployment("checksum: {{ randAlphaNum 5 | quote }}"), changes: []string{checksum}},
		"a file with a copy": {
			template: drawn + secret("password: {{ $p | b64enc }}", `config: {{ printf "level=%s pw=%s" .Values.level $p | b64enc }}`),
			stays:    []string{password}, changes: []string{config}, quotes: map[string]string{config: password},
		},
		"a new copy": {
			template: drawn + secret("password: {{ $p | b64enc }}", `{{ if .Values.other }}config: {{ print "db://u:" $p "@db" | b64enc }}{{ end }}`),
			stays:    []string{password}, changes: []string{config}, quotes: map[string]string{config: password},
		},
		"a new copy of a hash": {
			template: "{{ $p := randAlpha 9 | sha256sum }}\n" + secret("password: {{ $p | b64enc }}", `{{ if .Values.other }}config: {{ print "k=" $p | b64enc }}{{ end }}`),
			stays:    []string{password}, changes: []string{config}, quotes: map[string]string{config: password},
		},
		"a salted hash":     {template: secret(`config: {{ htpasswd "u" "fixed" | b64enc }}`, level), stays: []string{config}},
		"a new salted hash": {template: secret(`config: {{ htpasswd "u" .Values.level | b64enc }}`), changes: []string{config}},
		"a random name": {
			template: strings.Replace(secret("password: {{ randAlphaNum 16 | b64enc }}"), "app", `"app-{{ randAlpha 5 | lower }}-{{ now | unixEpoch }}"`, 1),
			changes:  []string{"Secret /metadata/name"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, test.template)
			r.deploy(map[string]any{"level": "info"})
			before := *r
			r.deploy(map[string]any{"level": "debug", "other": true})
			for _, place := range test.stays {
				testkit.Equal(t, place, cmp.Or(before.field(place), "something"), r.field(place))
			}
			for _, place := range test.changes {
				testkit.Equal(t, "whether "+place+" has changed", true, r.field(place) != "" && r.field(place) != before.field(place))
			}
			for place, quoted := range test.quotes {
				testkit.Equal(t, "whether "+place+" has "+quoted, true, strings.Contains(r.field(place), r.field(quoted)))
			}
		})
	}
}

func TestTwoInstallsShareNoPassword(t *testing.T) {
	template := "{{ $ca := genCA \"ca\" 9 }}\n" + secret("password: {{ randAlphaNum 16 | b64enc }}", "config: {{ $ca.Key | b64enc }}")
	a, b := newRelease(t, template), newRelease(t, template)
	a.deploy(nil)
	b.deploy(nil)
	if a.field(password) == b.field(password) || a.field(config) == b.field(config) {
		t.Error("a stand-in was deployed")
	}
}

func TestAPasswordInsideAChangedFileIsKept(t *testing.T) {
	r := newRelease(t, secret(`config: {{ printf "level: %s\nuser: a\npassword: %s\ntoken: %s\n" .Values.level (randAlphaNum 12) (uuidv4) | b64enc }}`))
	r.deploy(map[string]any{"level": "info"})
	want := strings.Replace(r.field(config), "info", "debug", 1)
	r.deploy(map[string]any{"level": "debug"})
	testkit.Equal(t, config, want, r.field(config))
}

func TestAPasswordThatCannotBeFoundFailsTheRender(t *testing.T) {
	r := newRelease(t, secret(`config: {{ printf "level=%s key=%s" .Values.level (randAlpha 9 | sha256sum) | b64enc }}`))
	r.deploy(map[string]any{"level": "info"})
	if err := r.render(map[string]any{"level": "debug"}, func(*carry.Options) {}); !errors.Is(err, carry.ErrWouldReplace) {
		t.Errorf("got %v", err)
	}
}

func TestAnAdoptedReleaseKeepsItsChecksum(t *testing.T) {
	r := newRelease(t, withChecksum("password: "+lookedUp))
	r.deploy(nil)
	before := *r
	r.memory = nil
	testkit.Check(r.render(nil, func(o *carry.Options) { o.IsAdopted = true }))
	testkit.Equal(t, "the objects and the memory", before.text(), r.text())
}

func TestCertificates(t *testing.T) {
	const ca, second, leaf, key = "Secret /data/ca", "Secret /data/second", "Secret /data/crt", "Secret /data/key"
	template := `{{ $ca := genCA "ca" 90 }}{{ $c := genSignedCert "hook" nil (list .Values.host) 90 $ca }}` + "\n" +
		secret("ca: {{ $ca.Cert | b64enc }}", "crt: {{ $c.Cert | b64enc }}", "key: {{ $c.Key | b64enc }}",
			"{{ if .Values.second }}second: {{ $ca.Cert | b64enc }}{{ end }}") + deployment("checksum: {{ $c.Cert | sha256sum }}")
	for name, test := range map[string]struct {
		values    map[string]any
		age       time.Duration
		isRenewed bool
	}{
		"a second copy of the CA": {values: map[string]any{"host": "a", "second": true}},
		"another host":            {values: map[string]any{"host": "b", "second": true}, isRenewed: true},
		"an old certificate":      {values: map[string]any{"host": "a", "second": true}, age: 70 * 24 * time.Hour, isRenewed: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, template)
			r.deploy(map[string]any{"host": "a"})
			before := *r
			r.now = r.now.Add(test.age)
			r.deploy(test.values)
			for _, place := range []string{ca, leaf, key, checksum} {
				testkit.Equal(t, "whether "+place+" is new", test.isRenewed, before.field(place) != r.field(place))
			}
			testkit.Equal(t, "the second CA", r.field(ca), r.field(second))
			pair := testkit.Must(tls.X509KeyPair([]byte(r.field(leaf)), []byte(r.field(key))))
			testkit.Check(pair.Leaf.CheckSignatureFrom(testkit.Must(cert.ParseCertsPEM([]byte(r.field(ca))))[0]))
			testkit.Equal(t, "the hosts", []string{fmt.Sprint(test.values["host"])}, pair.Leaf.DNSNames)
		})
	}
}

var charts = flag.String("charts", "", "file that lists chart directories, one on each line")

// TestRealCharts installs each chart, renders it again, and upgrades it without a change.
func TestRealCharts(t *testing.T) {
	if *charts == "" {
		t.Skip("needs -charts")
	}
	for dir := range strings.FieldsSeq(string(testkit.Must(os.ReadFile(*charts)))) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			r := &release{t: t, chart: testkit.Must(loader.Load(dir)), now: time.Now(), revision: 1}
			if err := r.render(nil, func(*carry.Options) {}); err != nil {
				t.Skip(err)
			}
			first := *r
			testkit.Check(r.render(nil, func(*carry.Options) {}))
			for _, field := range jsontree.ChangedFields(testkit.Must(decode(first.text())), testkit.Must(decode(r.text()))) {
				t.Errorf("a second render differs in %s", field)
			}
			r.revision++
			if err := r.render(nil, func(o *carry.Options) { o.IsNewRevision = true }); err != nil {
				t.Skipf("the chart refuses an upgrade: %.80v", err)
			}
			for _, o := range first.objects {
				i := slices.IndexFunc(r.objects, func(other *manifest.Object) bool { return other.Key == o.Key })
				if o.Kind == "Secret" && i >= 0 && !reflect.DeepEqual(o.Content["data"], r.objects[i].Content["data"]) {
					t.Errorf("the upgrade changes %s of %s", jsontree.ChangedFields(o.Content, r.objects[i].Content), o.Ref())
				}
			}
		})
	}
}

func decode(text string) (value any, err error) {
	err = json.Unmarshal([]byte(text), &value)
	return value, err
}
