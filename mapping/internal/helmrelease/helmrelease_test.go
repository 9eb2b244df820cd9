package helmrelease

import (
	"context"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// oneRepository has a HelmRepository under every name, and nothing else.
type oneRepository struct{}

func (oneRepository) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	object, isUnstructured := into.(*unstructured.Unstructured)
	if !isUnstructured || object.GetKind() != "HelmRepository" {
		return apierrors.NewNotFound(schema.GroupResource{}, "")
	}
	object.Object["spec"] = map[string]any{"url": "https://charts.example.com"}
	return nil
}

func TestWhatAFieldOfTheSpecBecomes(t *testing.T) {
	store := &fluxobject.Store{Objects: oneRepository{}}
	for fields, want := range map[string]struct{ pointer, value, code string }{
		"targetNamespace: other":                                         {pointer: "/source/helm/releaseName", value: `"other-web"`},
		"targetNamespace: a, install: {createNamespace: true}":           {pointer: "/syncPolicy/syncOptions/0", value: `"CreateNamespace=true"`},
		"driftDetection: {mode: enabled}":                                {pointer: "/syncPolicy/automated/selfHeal", value: "true"},
		"suspend: true":                                                  {pointer: "/syncPolicy/automated/enabled", value: "false"},
		"valuesFrom: [{kind: ConfigMap, name: gone}]":                    {code: finding.MissingValues},
		"postRenderers: [{kustomize: {images: [{name: a, newTag: b}]}}]": {code: finding.PostRenderers},
	} {
		release := testkit.Object("apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: shop}, " +
			"spec: {chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: r}}}, " + fields + "}")
		input := Input{HelmReleases: []*unstructured.Unstructured{release}, Store: store}
		p := testkit.Must(ProjectAll(t.Context(), input, testkit.Must(policy.NewSettings(policy.Options{}))))[0]
		if want.code != "" {
			testkit.Equal(t, fields, []string{"error:" + want.code}, testkit.Codes(p.Findings))
			testkit.Equal(t, fields, nil, p.Application)
			continue
		}
		p.Attach(Rendered{})
		spec := testkit.Must(runtime.DefaultUnstructuredConverter.ToUnstructured(&p.Application.Spec))
		testkit.Equal(t, fields, want.value, jsontree.Canonical(jsontree.Get[any](spec, jsontree.Split(want.pointer)...)))
	}
}
