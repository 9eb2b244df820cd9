package finding_test

import (
	"fmt"

	"github.com/argobridge/argobridge/mapping/finding"
)

func ExampleAllowAutomation() {
	findings := []finding.Finding{{Code: finding.FrozenChecksum, Severity: finding.Warning}}
	fmt.Println(finding.AllowAutomation(findings))

	findings = append(findings, finding.Finding{Code: "change-freeze", Severity: finding.Info, Effect: finding.Holds})
	fmt.Println(finding.AllowAutomation(findings), finding.Blocked(findings))
	// Output:
	// true
	// false false
}

func ExampleSorted() {
	release := finding.Object{Kind: "HelmRelease", Namespace: "retail", Name: "shop"}
	findings := finding.Sorted([]finding.Finding{
		{
			Code:     finding.UnknownField,
			Severity: finding.Warning,
			Object:   release,
			File:     "shop.yaml",
			Line:     9,
			Message:  "A typo.",
		},
		{Code: finding.RenderFailed, Severity: finding.Error, Object: release, Message: "No such chart."},
	})
	for _, f := range findings {
		fmt.Println(f.Effect, f)
	}
	fmt.Println(finding.HasError(findings), finding.Has(findings, finding.Lookup))
	// Output:
	// holds error render-failed: HelmRelease retail/shop: No such chart.
	// informs warning unknown-field: HelmRelease retail/shop (shop.yaml:9): A typo.
	// true false
}
