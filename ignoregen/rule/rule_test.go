package rule_test

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const (
	secret     = `apiVersion: v1, kind: Secret, metadata: {name: db, namespace: ns}, data: {password: eA==, user: eQ==}, stringData: {token: t}`
	deployment = `apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: ns},
  spec: {replicas: 2, template: {spec: {containers: [{name: a, image: one, args: [w, x, k, z]}]}}}`
	liveOnly = "select(.metadata.uid != null) | "
)

func pointers(texts ...string) rule.Set {
	return rule.Set{{Group: "*", Kind: "*", JSONPointers: texts}}
}

func expressions(texts ...string) rule.Set {
	return rule.Set{{Group: "*", Kind: "*", JQPathExpressions: texts}}
}

func TestCovers(t *testing.T) {
	plain, kept := rule.Coverage{InManifest: true, InCluster: true, Kept: true}, rule.Coverage{InCluster: true, Kept: true}
	for name, test := range map[string]struct {
		rules rule.Set
		field string
		want  rule.Coverage
	}{
		"a pointer":            {pointers("/data/password"), "/data/password", plain},
		"a pointer above":      {pointers("/data"), "/data/password", plain},
		"a longer key":         {pointers("/data/pass"), "/data/password", rule.Coverage{}},
		"an expression":        {expressions(`.data["password"]`), "/data/password", plain},
		"every key":            {expressions(".data[]"), "/data/password", plain},
		"a live-only rule":     {expressions(liveOnly + ".data.password"), "/data/password", kept},
		"an expression fails":  {expressions(".data.password.x"), "/data/password", rule.Coverage{}},
		"another namespace":    {rule.Set{{Kind: "Secret", Namespace: "other", JSONPointers: []string{"/data"}}}, "/data/user", rule.Coverage{}},
		"stringData as data":   {pointers("/data/token"), "/stringData/token", rule.Coverage{InCluster: true}},
		"stringData as itself": {pointers("/stringData/token"), "/stringData/token", rule.Coverage{InManifest: true}},
		"stringData as both":   {pointers("/data/token", "/stringData/token"), "/stringData/token", plain},
	} {
		testkit.Equal(t, name, test.want, test.rules.Covers(testkit.Object(secret), test.field))
	}
}

func TestIgnoredNamesElementsByTheirFirstIndex(t *testing.T) {
	const args, jq = "/spec/template/spec/containers/0/args/", ".spec.template.spec.containers[0].args"
	for name, test := range map[string]struct {
		rules rule.Set
		want  []string
	}{
		"one after another": {pointers(args+"1", args+"1"), []string{args + "1", args + "2"}},
		"from the end":      {expressions(jq+"[-1]", jq+"[-1]"), []string{args + "3", args + "2"}},
		"a slice":           {expressions(jq+"[0]", jq+"[1:]"), []string{args + "0", args + "2", args + "3"}},
		"by a number":       {expressions(".spec.replicas | select(. == 2)"), []string{"/spec/replicas"}},
	} {
		testkit.Equal(t, name, test.want, test.rules.Ignored(testkit.Object(deployment)))
	}
}

func TestLacks(t *testing.T) {
	const inList = `.spec.env[]? | select(.name == "A") | .value`
	for name, test := range map[string]struct {
		have, want rule.Set
		lacks      int
	}{
		"another spelling":          {pointers("/data/a"), expressions(`.data["a"]`), 0},
		"live-only for plain":       {expressions(liveOnly + ".data.a"), pointers("/data/a"), 0},
		"the same in a list":        {expressions(inList), expressions(liveOnly + strings.ReplaceAll(inList, " ", "  ")), 0},
		"a test of a covered field": {pointers("/data/a"), expressions(`.data.a | select(. == "+")`), 0},
		"a parent":                  {pointers("/data"), pointers("/data/a"), 0},
		"a child":                   {pointers("/data/a"), pointers("/data"), 1},
		"only while it is null":     {expressions(".data.a | select(. == null)"), pointers("/data/a"), 1},
		"another element":           {expressions(inList), expressions(strings.ReplaceAll(inList, "A", "B")), 1},
		"another object": {
			rule.Set{{Kind: "Secret", Name: "a", JSONPointers: []string{"/data"}}}, rule.Set{{Kind: "Secret", JSONPointers: []string{"/data"}}}, 1,
		},
		"a manager": {pointers("/data"), rule.Set{{Kind: "Secret", ManagedFieldsManagers: []string{"m"}}}, 1},
	} {
		testkit.Equal(t, name, test.lacks, len(test.have.Lacks(test.want)))
	}
}

func TestOfAnnotation(t *testing.T) {
	for text, want := range map[string][]string{"jsonPointers: [/a]": {"/a"}, "jqPathExpressions: [.a]": nil, "[": nil} {
		object := testkit.Object(secret)
		object.SetAnnotations(map[string]string{"argocd.argoproj.io/ignore-differences": text})
		annotated, found := rule.OfAnnotation(object)
		testkit.Equal(t, text, want, annotated.JSONPointers)
		testkit.Equal(t, text+" is a rule", want != nil, found)
	}
}
