package naming_test

import (
	"fmt"

	"github.com/argobridge/argobridge/naming"
)

func ExampleRepository() {
	const url = "https://github.com/argoproj/gitops-engine.git"
	fmt.Println(naming.Repository(url) == naming.Repository("git@github.com:argoproj/gitops-engine"))
	fmt.Println(naming.CanonicalURL(url), naming.RepositoryStem(url), naming.MatchesRepository("gitopsengine_kmjzyrbs", url))
	// Output:
	// true
	// github.com/argoproj/gitops-engine gitopsengine true
}

func ExampleRelease() {
	fmt.Println(naming.Release("kube-prometheus-stack-with-long-name", "observability-platform-shared", ""))
	// Output: observability-platform-shared-kube-prome-3869cb8a6ca6
}

func ExampleApplication() {
	fmt.Println(naming.Application("shop"), naming.QualifiedApplication("retail", "shop"), naming.ManagedApplication("shop", "eu"))
	// Output: shop retail-shop shop-eu
}

func ExampleProject() {
	fmt.Println(naming.Project("retail", "web"), naming.Project("Retail", "web_shop"))
	// Output: retail-web retail-web-shop-0359fb20
}

func ExampleUniqueApplication() {
	fmt.Println(naming.QualifiedApplication("a-b", "c") == naming.QualifiedApplication("a", "b-c"))
	fmt.Println(naming.UniqueApplication("a-b", "c") == naming.UniqueApplication("a", "b-c"))
	// Output:
	// true
	// false
}
