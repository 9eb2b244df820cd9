// Package fluxobject gives a projection its input: it looks objects up, keeps
// with each how it was read, and decodes a Flux object's spec with a finding
// for everything in it that does not carry over.
package fluxobject

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// SOPSMark starts every value that SOPS has encrypted.
const SOPSMark = "ENC[AES256_GCM,"

// Origin has the fields of mapping.Origin, which documents them.
type Origin struct {
	File          string
	LineOf        func(field string) int
	Texts         []string
	Folder        string
	Findings      []finding.Finding
	Unsubstituted bool
	Confidential  bool
	Live          bool
	Complete      bool
	After         []types.NamespacedName
	KubeConfig    types.NamespacedName
}

// Object is an object that a projection reads.
type Object struct {
	*unstructured.Unstructured
	Origin Origin
	// release is set if Flux makes the object from the chart template of that HelmRelease.
	release *Object
}

// ChartTemplate returns the object that Flux makes from a HelmRelease's spec.chart.
func (o Object) ChartTemplate(kind string) Object {
	made := &unstructured.Unstructured{Object: map[string]any{"kind": kind, "spec": jsontree.Get[any](o.Object, "spec", "chart", "spec")}}
	made.SetNamespace(o.GetNamespace())
	made.SetName(o.GetNamespace() + "-" + o.GetName())
	return Object{Unstructured: made, release: &o}
}

// At returns the place of one of the object's fields, or of the whole object for "".
func (o Object) At(field string) report.Place {
	if o.release != nil {
		return o.release.At("/spec/chart" + field)
	}
	return report.Place{Object: finding.ObjectOf(o), Field: field, File: o.Origin.File, LineOf: o.Origin.LineOf}
}

// Store looks objects up. It is safe for concurrent use, even if its fields are not.
type Store struct {
	Objects read.Getter
	// OriginOf is nil if the objects come straight from a cluster.
	OriginOf func(*unstructured.Unstructured) Origin

	mu sync.Mutex
}

// Wrap returns an object with its origin.
func (s *Store) Wrap(object *unstructured.Unstructured) Object {
	if s.OriginOf == nil {
		return Object{Unstructured: object}
	}
	return Object{Unstructured: object, Origin: s.OriginOf(object)}
}

// Find looks up a Secret, a ConfigMap or a Flux source, under each API version that may serve it.
func (s *Store) Find(ctx context.Context, kind string, key types.NamespacedName) (_ Object, found bool, _ error) {
	const group = "source.toolkit.fluxcd.io/"
	apiVersions := []string{group + "v1", group + "v1beta2", group + "v1beta1"}
	if kind == "Secret" || kind == "ConfigMap" {
		apiVersions = []string{"v1"}
	}
	// No object has such a name. A client would refuse to ask, and its error would stop every other release.
	if len(rest.IsValidPathSegmentName(key.Name))+len(rest.IsValidPathSegmentName(key.Namespace)) > 0 || key.Name == "" {
		return Object{}, false, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, apiVersion := range apiVersions {
		object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
		err := s.Objects.Get(ctx, key, object)
		switch {
		case err == nil:
			return s.Wrap(object), true, nil
		case apierrors.IsNotFound(err):
			return Object{}, false, nil
		case !meta.IsNoMatchError(err):
			return Object{}, false, fmt.Errorf("getting %s %s: %w", kind, key, err)
		}
	}
	return Object{}, false, nil
}

// Value returns one value of a ConfigMap or a Secret, and the field that holds it. The field is "" if there is none.
func (o Object) Value(key string) (value, field string, err error) {
	for _, section := range []string{"stringData", "data"} {
		raw, found := jsontree.Lookup(o.Object, section, key)
		if !found {
			continue
		}
		field = jsontree.Child("/"+section, key)
		value, isText := raw.(string)
		if !isText && raw != nil {
			return "", field, errors.New("the value is not text; quote it")
		}
		encoded := o.GetKind() == "Secret" && section == "data" && !strings.HasPrefix(value, SOPSMark)
		if !encoded {
			return value, field, nil
		}
		decoded, err := base64.StdEncoding.DecodeString(value)
		if err != nil {
			return "", field, errors.New("the value is not base64; move it to stringData")
		}
		return string(decoded), field, nil
	}
	return "", "", nil
}

// Values returns all values of a Secret, or nothing if any is encrypted or unreadable.
func (o Object) Values() map[string][]byte {
	values := map[string][]byte{}
	for _, section := range []string{"data", "stringData"} {
		for key := range jsontree.Get[map[string]any](o.Object, section) {
			value, _, err := o.Value(key)
			if err != nil || strings.Contains(value, SOPSMark) {
				return nil
			}
			values[key] = []byte(value)
		}
	}
	return values
}
