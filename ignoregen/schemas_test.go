package ignoregen_test

import (
	"testing"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestSchemaIsReadForANull(t *testing.T) {
	const template = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: xs.x.io}
spec:
  group: x.io
  names: {kind: X}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        x-kubernetes-preserve-unknown-fields: true
---
{apiVersion: x.io/v1, kind: X, metadata: {name: x}, spec: {l: [{a: null}]}}
`
	result := analyze(t, chartOf("templates/t.yaml", template), ignoregen.ChartOptions{})
	testkit.Equal(t, "outcome for a null that the CRD allows", outcome{}, outcomeOf(result))
}

func TestExtraRulesFollowTheGeneratedOnes(t *testing.T) {
	extra := []ignoregen.Rule{{Kind: "Secret", Name: "mine", JSONPointers: []string{"/data"}}}
	opts := ignoregen.ChartOptions{ExtraRules: extra}
	result := analyze(t, chartOf("templates/t.yaml", configMap+"{{ uuidv4 }}"), opts)
	testkit.Equal(t, "outcome", outcome{Ignored: []string{"cm /data/v", "mine /data"}}, outcomeOf(result))
}
