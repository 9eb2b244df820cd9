package mapping

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// sopsMark starts every value that SOPS has encrypted.
const sopsMark = "ENC[AES256_GCM,"

// get looks an object up under each API version that may serve it.
func (r *Release) get(ctx context.Context, kind string, key types.NamespacedName) (found input, ok bool, err error) {
	apiVersions := []string{"v1"}
	if kind != "Secret" && kind != "ConfigMap" {
		apiVersions = []string{"source.toolkit.fluxcd.io/v1", "source.toolkit.fluxcd.io/v1beta2", "source.toolkit.fluxcd.io/v1beta1"}
	}
	r.settings.lookup.Lock()
	defer r.settings.lookup.Unlock()
	for _, apiVersion := range apiVersions {
		object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
		switch err := r.objects.Get(ctx, key, object); {
		case err == nil:
			return newInput(object, r.objects), true, nil
		case apierrors.IsNotFound(err):
			return input{}, false, nil
		case !meta.IsNoMatchError(err):
			return input{}, false, fmt.Errorf("getting %s %s: %w", kind, key, err)
		}
	}
	return input{}, false, nil
}

// adoptOrigin takes over what was found when an object was read, as far as
// it bears on the part that is used, and reports whether that is usable.
func (r *Release) adoptOrigin(in input, used string) bool {
	before := len(r.Findings)
	for _, f := range in.origin.Findings {
		if f.Field != "" && !jsontree.Within(f.Field, used) && !jsontree.Within(f.Field, "/metadata") {
			continue
		}
		switch f.Code {
		case finding.DefaultNamespace, finding.UnresolvedVariable, finding.SuspendedParent, finding.RemoteBase:
			r.held = true
		}
		r.Findings = append(r.Findings, f)
	}
	if r.Chart != nil && in.origin.Confidential {
		r.Chart.Confidential = true
	}
	return !finding.HasError(r.Findings[before:])
}

// read decodes a Flux object's spec, answers for its fields, and reports whether it can be used.
func (r *Release) read(in input, spec any) bool {
	usable := r.adoptOrigin(in, "/spec")
	raw, isMap := in.Object["spec"].(map[string]any)
	if !isMap {
		r.block(finding.InvalidInput, in, "/spec", "The object has no spec.")
		return false
	}
	if !usable {
		return false
	}
	before := len(r.Findings)
	r.reportVariables(in, "/metadata/name", in.ref.Name)
	r.reportVariables(in, "/metadata/namespace", in.ref.Namespace)
	r.reportVariables(in, "/spec", raw)
	r.answerFields(in, "/spec", "", raw)
	jsontree.Walk(raw, "/spec", func(pointer string, value any) {
		if text, _ := value.(string); strings.HasPrefix(text, sopsMark) {
			r.block(finding.MissingValues, in, pointer, "The value is encrypted with SOPS. Convert a decrypted copy.")
		}
	})
	if finding.HasError(r.Findings[before:]) {
		return false
	}
	typed := maps.Clone(raw)
	delete(typed, "values") // read from the raw object, which keeps nulls and large integers
	data, err := json.Marshal(typed)
	if err == nil {
		err = utiljson.Unmarshal(data, spec)
	}
	if wrongType := (*json.UnmarshalTypeError)(nil); errors.As(err, &wrongType) {
		r.block(finding.InvalidInput, in, "/spec/"+strings.ReplaceAll(wrongType.Field, ".", "/"),
			"The field has the wrong type: Flux reads it as %s. Quote a value that is meant as text.", wrongType.Type)
	} else if err != nil {
		r.block(finding.InvalidInput, in, "/spec", "Flux would refuse this spec: a field has the wrong form.")
	}
	return err == nil
}
