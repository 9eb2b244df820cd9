package input

import (
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// knownKinds are those that the commands read, by their groups. An object of a misspelt one would be skipped without a word.
var knownKinds = map[string][]string{
	"argoproj.io":                 {"Application", "ApplicationSet", "AppProject"},
	"helm.toolkit.fluxcd.io":      {"HelmRelease"},
	"kustomize.toolkit.fluxcd.io": {"Kustomization"},
	"source.toolkit.fluxcd.io":    {"GitRepository", "HelmRepository", "OCIRepository", "HelmChart", "Bucket"},
}

func (p *piece) checkSpelling(document yamlstream.Document) {
	kind, apiVersion := jsontree.Get[string](document.Value, "kind"), jsontree.Get[string](document.Value, "apiVersion")
	group, version, _ := strings.Cut(apiVersion, "/")
	at := report.File(p.file.Name, document.Lines.Line("/kind"))
	for _, known := range jsontree.Keys(knownKinds) {
		i := slices.IndexFunc(knownKinds[known], func(other string) bool { return isNear(kind, other) })
		isRight := slices.Contains(knownKinds[known], kind)
		switch {
		case group == known && !isRight && i >= 0:
			p.findings.Fail(finding.InvalidInput, at, "%s has no kind %s. Write %s.", group, kind, knownKinds[known][i])
		case group != known && isRight && isNear(group, known):
			p.findings.Fail(finding.InvalidInput, at, "%s has no kind %s. Its group is %s.", group, kind, known)
		case group == "argoproj.io" && group == known && isRight && version != "v1alpha1":
			p.findings.Fail(finding.InvalidInput, at, "Argo CD has no %s. Write argoproj.io/v1alpha1.", apiVersion)
		}
	}
}

// isNear reports whether two words differ only in case, and in one letter or the order of two.
func isNear(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && b == a[1:]+a[:1]
}
