package fields

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmv2beta1 "github.com/fluxcd/helm-controller/api/v2beta1" //nolint:staticcheck // it is still read
	helmv2beta2 "github.com/fluxcd/helm-controller/api/v2beta2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	sourcev1beta1 "github.com/fluxcd/source-controller/api/v1beta1" //nolint:staticcheck // Repositories still have this version.
	sourcev1beta2 "github.com/fluxcd/source-controller/api/v1beta2"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func leafFields(t reflect.Type, path string) []string {
	switch {
	case t.Kind() == reflect.Pointer:
		return leafFields(t.Elem(), path)
	case t.Kind() == reflect.Slice && len(leafFields(t.Elem(), "")[0]) > 0:
		return leafFields(t.Elem(), path+"[]")
	case t.Kind() != reflect.Struct || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return []string{path}
	}
	var fields []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields = append(fields, leafFields(field.Type, strings.Trim(path+"."+name, "."))...)
	}
	return fields
}

func isAnswered(index fieldIndex, field string) bool {
	for end, c := range field + "." {
		if (c == '.' || c == '[') && (index[field[:end]] != nil || index[field[:end]+".*"] != nil) {
			return true
		}
	}
	return false
}

func TestEveryFieldHasAnAnswer(t *testing.T) {
	for _, spec := range []any{
		helmv2.HelmReleaseSpec{}, helmv2beta2.HelmReleaseSpec{}, helmv2beta1.HelmReleaseSpec{},
		sourcev1.HelmRepositorySpec{}, sourcev1beta2.HelmRepositorySpec{}, sourcev1beta1.HelmRepositorySpec{},
		sourcev1.GitRepositorySpec{}, sourcev1beta2.GitRepositorySpec{}, sourcev1beta1.GitRepositorySpec{},
		sourcev1.HelmChartSpec{}, sourcev1beta2.HelmChartSpec{}, sourcev1beta1.HelmChartSpec{},
		sourcev1.OCIRepositorySpec{}, sourcev1beta2.OCIRepositorySpec{}, kustomizev1.KustomizationSpec{},
	} {
		kind := strings.TrimSuffix(reflect.TypeOf(spec).Name(), "Spec")
		for _, field := range leafFields(reflect.TypeOf(spec), "") {
			if !isAnswered(fieldIndexes()[kind], field) {
				t.Errorf("%T: %s has no answer", spec, field)
			}
		}
	}
	if isAnswered(fieldIndexes()["HelmRelease"], "install.invented") {
		t.Error("an invented field has an answer")
	}
}

func TestFieldTableMatchesTheCode(t *testing.T) {
	var page strings.Builder
	page.WriteString(`# Flux fields in Argo CD

Every field under ` + "`spec`" + `, up to helm-controller 1.6, kustomize-controller 1.9 and source-controller 1.9.
Any other field gives the warning
` + "`unknown-field`" + `. The last column is the finding for a field that is set; "as needed" means that it depends on the value.
This page is made from ` + "`mapping/internal/flux/fields` by `go test ./mapping/internal/flux/fields -update`" + `.
`)
	for _, kind := range []string{"HelmRelease", "Kustomization", "HelmChart", "HelmRepository", "OCIRepository", "GitRepository"} {
		fmt.Fprintf(&page, "\n## %s\n\n| Fields | Verdict | In Argo CD | Finding |\n|---|---|---|---|\n", kind)
		for _, a := range fieldAnswers()[kind] {
			reported := []string{"as needed", "info", "warning", "warning; no automated sync"}[a.notice]
			if a.verdict == exact {
				reported = ""
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", strings.Join(strings.Fields(a.fields), "`, `"), a.verdict, a.text, reported)
		}
	}
	testkit.Golden(t, "../../../../docs/fields.md", page.String())
}
