package apiserver

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// unknown is a kind without a usable CRD. Its objects are kept as they are sent.
type unknown struct{}

func (unknown) store(_ context.Context, sent, _ map[string]any) (map[string]any, []Refusal) {
	return sent, nil
}

// custom is a version of a CRD.
type custom struct {
	structure *structuralschema.Structural
	schema    validation.SchemaValidator
	// rules are the x-kubernetes-validations. It is nil if there are none.
	rules *cel.Validator
}

func customKind(crd map[string]any, version string) kind {
	for _, candidate := range jsontree.Get[[]any](crd, "spec", "versions") {
		declared := jsontree.Get[map[string]any](candidate, "schema", "openAPIV3Schema")
		if jsontree.Get[string](candidate, "name") != version || declared == nil {
			continue
		}
		var external apiextensionsv1.JSONSchemaProps
		var internal apiextensions.JSONSchemaProps
		decodeErr := utiljson.Unmarshal([]byte(jsontree.Canonical(declared)), &external)
		convertErr := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil)
		structure, structureErr := structuralschema.NewStructural(&internal)
		schema, _, schemaErr := validation.NewSchemaValidator(&internal)
		if cmp.Or(decodeErr, convertErr, structureErr, schemaErr) == nil {
			return custom{structure, schema, cel.NewValidator(structure, true, celconfig.PerCallLimit)}
		}
	}
	return unknown{}
}

func (c custom) store(ctx context.Context, sent, live map[string]any) (map[string]any, []Refusal) {
	pruning.Prune(sent, c.structure, true)
	defaulting.PruneNonNullableNullsWithoutDefaults(sent, c.structure)
	defaulting.Default(sent, c.structure)
	faults := validation.ValidateCustomResource(nil, sent, c.schema)
	if c.rules == nil {
		return sent, refusalsOf(faults)
	}
	var earlier any
	if live != nil {
		earlier = live
	}
	broken, _ := c.rules.Validate(ctx, nil, c.structure, sent, earlier, celconfig.RuntimeCELCostBudget)
	return sent, refusalsOf(append(faults, broken...))
}

// definition is the kind of CRDs.
type definition struct{}

// store does not judge the schemas, since compiling all their rules can take seconds.
func (definition) store(ctx context.Context, sent, live map[string]any) (map[string]any, []Refusal) {
	object, earlier := definitionOf(sent), definitionOf(live)
	if object == nil || earlier == nil || live == nil {
		return sent, nil
	}
	stored, _ := apiextensions.GetCRDStorageVersion(earlier)
	storing, _ := apiextensions.GetCRDStorageVersion(object)
	earlier.Status.StoredVersions, earlier.Status.AcceptedNames = slices.Compact([]string{stored, storing}), earlier.Spec.Names
	apiextensions.SetCRDCondition(earlier, apiextensions.CustomResourceDefinitionCondition{
		Type: apiextensions.Established, Status: apiextensions.ConditionTrue,
	})
	object.Status = earlier.Status
	isAboutTransition := func(fault *field.Error) bool {
		return strings.HasPrefix(fault.Field, "status.storedVersions") || strings.Contains(fault.Detail, "immutable")
	}
	faults := crdvalidation.ValidateCustomResourceDefinitionUpdate(ctx, object, earlier)
	return sent, refusalsOf(slices.DeleteFunc(faults, func(fault *field.Error) bool { return !isAboutTransition(fault) }))
}

// definitionOf returns a CRD without its schemas, or nil if it is malformed.
func definitionOf(content map[string]any) *apiextensions.CustomResourceDefinition {
	var versions []any
	for _, version := range jsontree.Get[[]any](content, "spec", "versions") {
		versions = append(versions, jsontree.Merge(jsontree.Get[map[string]any](version), map[string]any{"schema": nil}))
	}
	var external apiextensionsv1.CustomResourceDefinition
	var internal apiextensions.CustomResourceDefinition
	light := jsontree.Merge(content, map[string]any{"spec": map[string]any{"versions": versions}})
	err := utiljson.Unmarshal([]byte(jsontree.Canonical(light)), &external)
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&external)
	convert := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition
	if cmp.Or(err, convert(&external, &internal, nil)) != nil {
		return nil
	}
	return &internal
}
