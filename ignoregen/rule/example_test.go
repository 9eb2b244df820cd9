package rule_test

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/rule"
)

func newSecret(password, user string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "db"},
		"data": map[string]any{"password": password, "user": user},
	}}
}

func ExampleSet_Covers() {
	rules := rule.Set{{Kind: "Secret", JQPathExpressions: []string{`.data["password"]`}}}
	manifest := newSecret("bmV3", "YXBw")
	fmt.Println("password:", rules.Covers(manifest, "/data/password").Kept)
	fmt.Println("user:", rules.Covers(manifest, "/data/user").Kept)
	// Output:
	// password: true
	// user: false
}

func ExampleSet_Applied() {
	rules := rule.Set{{Kind: "Secret", Name: "db", JSONPointers: []string{"/data/password"}}}
	applied, err := rules.Applied(newSecret("new", "new"), newSecret("live", "live"))
	if err != nil {
		panic(err)
	}
	fmt.Println(applied.Object["data"])
	// Output: map[password:live user:new]
}
