package identifier_test

import (
	"fmt"

	"github.com/argobridge/argobridge/identifier"
)

func ExampleValidate() {
	fmt.Println(identifier.Validate("my-app"))
	// Output: "my-app", at position 2: an identifier has only ASCII letters, digits, _ and $
}

func ExampleValidateLabelValue() {
	fmt.Println(identifier.Validate("_internal"), identifier.ValidateLabelValue("_internal"))
	// Output: <nil> "_internal", at position 0: a label value starts and ends with a letter or a digit
}

func ExampleSuggest() {
	fmt.Println(identifier.Suggest("my-app"))
	// Output: my_app
}

func ExampleSuggestAll() {
	fmt.Println(identifier.SuggestAll([]string{"my-app", "my.app", "your-app"}))
	// Output: [my_app_4c9a75 my_app_13d7e3 your_app]
}

func ExampleParseRef() {
	ref, err := identifier.ParseRef("account.production")
	fmt.Println(ref.Scope, ref.ID, err)
	// Output: account production <nil>
}

func ExampleCheckLabels() {
	for _, problem := range identifier.CheckLabels(map[string]string{
		"harness.io/serviceRef": "my-app", "harness.io/envRef": "org.prod", "harness.io/env-ref": "prod",
	}) {
		fmt.Println(problem.Key, problem.Kind, problem.Suggestion)
	}
	// Output:
	// harness.io/env-ref misspelled harness.io/envRef
	// harness.io/envRef scoped prod
	// harness.io/serviceRef invalid my_app
}

func ExampleFindSecretExpressions() {
	found := identifier.FindSecretExpressions("ConfigMap", `password: <+secrets.getValue("org.db")>`)[0]
	fmt.Println(found.Ref, found.Err)
	// Output: org.db the expression is outside a Secret, where Harness does not resolve it
}
