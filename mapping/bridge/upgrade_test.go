package bridge_test

import (
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
)

var (
	serverSide = mapping.Options{ServerSideApply: true}
	// gainsKey is a Secret with the generated key a, and with b too after an upgrade.
	gainsKey           = secretDocument("s", "data: {a: "+randomData+", "+ifMore("b: "+randomData)+" }")
	gainsStringDataKey = secretDocument("s", "stringData: {a: "+randomText+", "+ifMore("b: "+randomText)+" }")
	gainsConfigMap     = ifMore(document("v1", "ConfigMap", "c", "data: {k: v}"))
)

func TestUpgradeThatGeneratesMore(t *testing.T) {
	const shared = "{{ $p := randAlpha 12 }}"
	keepsShared := shared + secretDocument("s", "data: {a: {{ b64enc $p }} }")
	gainsText := func(text string) string { return ifMore(document("v1", "ConfigMap", "c", "data: {k: "+text+" }")) }
	becomes := func(before, after string) string {
		return "{{ if .Values.more }}" + after + "{{ else }}" + before + "{{ end }}"
	}
	sharedValue := lifeOutcome{HeldBy: []string{finding.SharedValue}, Ignored: []string{"c /data/k", "s /data/a"}}
	newField := []string{finding.NewField}

	for name, test := range map[string]struct {
		chart lifeChart
		want  lifeOutcome
	}{
		"client-side, one sync has to let a new key through": {
			lifeChart{template: gainsKey + gainsConfigMap},
			lifeOutcome{HeldBy: newField, Ignored: []string{"s /data/a", "s " + liveOnly + ".data.b"}},
		},
		"server-side, the next sync writes it": {
			lifeChart{template: gainsKey + gainsConfigMap, opts: serverSide},
			lifeOutcome{Ignored: []string{"s " + liveOnly + ".data.a", "s " + liveOnly + ".data.b"}},
		},
		"server-side, no sync starts if nothing else changes": {
			lifeChart{template: gainsKey, opts: serverSide},
			lifeOutcome{HeldBy: newField, Ignored: []string{"s " + liveOnly + ".data.a", "s " + liveOnly + ".data.b"}},
		},
		"a new key of stringData has no rule for one sync": {
			lifeChart{template: gainsStringDataKey + gainsConfigMap, opts: serverSide},
			lifeOutcome{HeldBy: newField, Ignored: []string{"s /data/a", "s /stringData/a"}},
		},
		"a new object is created whole": {
			lifeChart{template: ifMore(secretDocument("s", "data: {a: "+randomData+" }"))},
			lifeOutcome{Ignored: []string{"s /data/a"}},
		},
		"a password that leaves the values is kept": {
			lifeChart{template: secretDocument("s", "stringData: {a: "+becomes("hunter2", randomText)+" }")},
			lifeOutcome{Ignored: []string{"s /data/a", "s /stringData/a"}},
		},
		"a blank is not kept": {
			lifeChart{template: secretDocument("s", "data: {a: "+becomes(`""`, randomData)+" }"), opts: serverSide},
			lifeOutcome{HeldBy: newField},
		},
		"a text that gains a generated part is not kept": {
			lifeChart{template: document("v1", "ConfigMap", "c", "data: {k: mode fast "+ifMore(randomText)+" }")},
			lifeOutcome{HeldBy: []string{finding.HiddenText, finding.NewField}},
		},
		"a renamed Secret": {
			lifeChart{template: secretDocument(becomes("s", "t")+" ", "data: {a: "+randomData+" }")},
			lifeOutcome{HeldBy: []string{finding.UnwrittenField}, Ignored: []string{"t /data/a"}},
		},
		"a renamed key": {
			lifeChart{template: secretDocument("s", "data: { "+becomes("a.b", "b")+": "+randomData+" }") + gainsConfigMap, opts: serverSide},
			lifeOutcome{HeldBy: []string{finding.UnwrittenField}, Ignored: []string{"s " + liveOnly + ".data.b"}},
		},
		"a renamed certificate": {
			lifeChart{template: secretDocument(becomes("s", "t")+" ", `data: {a: {{ (genCA "ca" 9).Cert | b64enc }} }`)},
			lifeOutcome{Ignored: []string{"t /data/a"}},
		},
		"a copy of a kept value":     {lifeChart{template: keepsShared + gainsText("{{ $p }}")}, sharedValue},
		"a kept value inside a word": {lifeChart{template: keepsShared + gainsText("x{{ $p }}y")}, sharedValue},
		"a hash of a kept value":     {lifeChart{template: keepsShared + gainsText("{{ sha256sum $p }}")}, sharedValue},
		"a kept value in a header": {
			lifeChart{template: keepsShared + gainsText(`Basic {{ print "me:" $p | b64enc }}`)}, sharedValue,
		},
		"a certificate from a kept CA": {
			lifeChart{template: `{{ $ca := genCA "ca" 9 }}` + secretDocument("s", "data: {a: {{ b64enc $ca.Cert }} }") +
				gainsText(`{{ (genSignedCert "h" nil nil 9 $ca).Cert | b64enc }}`)},
			sharedValue,
		},
		"a value of its own": {
			lifeChart{template: keepsShared + gainsText(randomText)},
			lifeOutcome{Ignored: []string{"c /data/k", "s /data/a"}},
		},
		"a new element in a list that is kept whole": {
			lifeChart{opts: serverSide, template: gainsConfigMap + document("x.io/v1", "X", "x",
				"l: [{name: a, v: "+randomText+" }, "+ifMore("{name: b, v: "+randomText+" }")+" ]")},
			lifeOutcome{HeldBy: []string{finding.FrozenList, finding.UnwrittenField}, Ignored: []string{
				"x " + liveOnly + `.l[]? | select(.name == "a") | .v`,
				"x " + liveOnly + `.l[]? | select(.name == "b") | .v`,
			}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			installed := test.chart.convert(t, nil, "").Application
			upgraded := test.chart.convert(t, installed, "more: true")
			testkit.Equal(t, "the upgrade", test.want, lifeOutcomeOf(t, upgraded))

			again := test.chart.convert(t, upgraded.Application, "more: true")
			testkit.Equal(t, "converting again", test.want, lifeOutcomeOf(t, again))

			test.chart.opts.NewFieldsWritten = true
			early := test.chart.convert(t, installed, "more: true")
			testkit.Equal(t, "the second step before the first", test.want, lifeOutcomeOf(t, early))

			fresh := test.chart.convert(t, nil, "more: true")
			finished := test.chart.convert(t, upgraded.Application, "more: true")
			testkit.Equal(t, "the second step", lifeOutcomeOf(t, fresh), lifeOutcomeOf(t, finished))
			testkit.Equal(t, "its annotations", fresh.Application.Annotations, finished.Application.Annotations)
		})
	}
}

func TestWhatTheExistingApplicationHasDeployed(t *testing.T) {
	bothKeys := []string{"s /data/a", "s /data/b", "s /stringData/a", "s /stringData/b"}
	followsRange := func(a *argov1.Application) { a.Spec.Source.TargetRevision = "1.x" }
	for name, test := range map[string]struct {
		change func(*argov1.Application)
		want   lifeOutcome
	}{
		"without rules, it may stand before passwords that Flux made": {
			func(a *argov1.Application) { a.Spec.IgnoreDifferences, a.Spec.Source.Helm.Values = nil, "more: true" },
			lifeOutcome{Ignored: bothKeys},
		},
		"a range does not say which chart, so the key keeps its rule": {
			followsRange,
			lifeOutcome{HeldBy: []string{finding.UnknownUpgrade, finding.UnwrittenField}, Ignored: bothKeys},
		},
		"the history says which chart": {
			func(a *argov1.Application) {
				followsRange(a)
				a.Status.History = argov1.RevisionHistories{{Source: *a.Spec.Source, Revision: "1.0.0"}}
			},
			lifeOutcome{HeldBy: []string{finding.NewField}, Ignored: []string{"s /data/a", "s /stringData/a"}},
		},
		"the status says that the Secret is new": {
			func(a *argov1.Application) {
				followsRange(a)
				a.Status.Resources = []argov1.ResourceStatus{{Kind: "Secret", Namespace: "ns", Name: "other"}}
			},
			lifeOutcome{HeldBy: []string{finding.UnknownUpgrade}, Ignored: bothKeys},
		},
		"another repository is not asked": {
			func(a *argov1.Application) { a.Spec.Source.RepoURL = "http://127.0.0.1:2" },
			lifeOutcome{HeldBy: []string{finding.UnknownUpgrade, finding.UnwrittenField}, Ignored: bothKeys},
		},
	} {
		t.Run(name, func(t *testing.T) {
			chart := lifeChart{template: gainsStringDataKey}
			existing := chart.convert(t, nil, "").Application
			test.change(existing)
			testkit.Equal(t, "outcome", test.want, lifeOutcomeOf(t, chart.convert(t, existing, "more: true")))
		})
	}
}

func TestPasswordThatIsNoLongerKept(t *testing.T) {
	unlessMore := func(text string) string { return "{{ if not .Values.more }}" + text + "{{ end }}" }
	isFixedLater := secretDocument("s", "stringData: {a: x"+unlessMore(randomText)+" }")
	for name, test := range map[string]struct {
		chart lifeChart
		want  finding.Effect
	}{
		"the Secret goes":      {lifeChart{template: gainsConfigMap + unlessMore(gainsKey), opts: serverSide}, finding.Informs},
		"the value is fixed":   {lifeChart{template: isFixedLater}, finding.Informs},
		"the password is kept": {lifeChart{template: gainsKey}, ""},
	} {
		installed := test.chart.convert(t, nil, "").Application
		// Someone else's rule, for a key that a controller adds.
		installed.Spec.IgnoreDifferences = append(installed.Spec.IgnoreDifferences,
			argov1.ResourceIgnoreDifferences{Kind: "Secret", Name: "s", JSONPointers: []string{"/data/added"}})
		testkit.Equal(t, name, test.want, effectOf(test.chart.convert(t, installed, "more: true"), finding.LostPassword))
	}
}

func TestRenamedSecretIsHeldWithoutTheEarlierRender(t *testing.T) {
	chart := lifeChart{template: secretDocument("s"+ifMore("2")+" ", "data: {a: "+randomData+" }")}
	existing := chart.convert(t, nil, "").Application
	existing.Spec.Source.TargetRevision = "1.x"
	existing.Status.Resources = []argov1.ResourceStatus{{Kind: "Secret", Namespace: "ns", Name: "s"}}
	testkit.Equal(t, "held by", []string{finding.UnknownUpgrade, finding.UnwrittenField}, lifeOutcomeOf(t, chart.convert(t, existing, "more: true")).HeldBy)
}

func TestChangeOfForm(t *testing.T) {
	const annotation = "argocd.argoproj.io/compare-options"
	plain := lifeChart{template: gainsKey}.convert(t, nil, "")
	live := lifeChart{template: gainsKey, opts: serverSide}.convert(t, plain.Application, "")
	testkit.Equal(t, "to live-only", lifeOutcome{Ignored: []string{"s " + liveOnly + ".data.a"}}, lifeOutcomeOf(t, live))

	back := lifeChart{template: gainsKey}.convert(t, live.Application, "")
	testkit.Equal(t, "and back", lifeOutcomeOf(t, plain), lifeOutcomeOf(t, back))
	testkit.Equal(t, "the diff", "ServerSideDiff=false", back.Application.Annotations[annotation])
}
