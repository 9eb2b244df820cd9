package manifest

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Key identifies an object within an Application.
type Key struct {
	Group, Kind, Namespace, Name string
}

// Ref returns the key in the form that findings use.
func (k Key) Ref() finding.Object {
	return finding.Object{Kind: k.Kind, Namespace: k.Namespace, Name: k.Name}
}

// Is reports whether the key has the given group and kind.
func (k Key) Is(group, kind string) bool {
	return k.Group == group && k.Kind == kind
}

// Compare orders keys by kind, group, namespace and name.
func Compare(a, b Key) int {
	return cmp.Or(
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Group, b.Group),
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name),
	)
}

// Object is one rendered object. Renders share the objects in which they
// agree, so Content is read-only.
type Object struct {
	Key
	Version string
	// Template is the file that produced the object, where known.
	Template string
	Content  map[string]any
	// TooLarge is set if the object is known to need server-side apply, although Content may lack its schemas.
	TooLarge bool
	// HasKnownScope is set if a cluster has said whether the kind has a namespace.
	HasKnownScope bool
	// Digest is set by [Object.Summary].
	Digest *[sha256.Size]byte
}

// New wraps content. The namespace is that of the Application's destination.
func New(content map[string]any, template, namespace string) *Object {
	group, version, hasGroup := strings.Cut(jsontree.Get[string](content, "apiVersion"), "/")
	if !hasGroup {
		group, version = "", group
	}
	key := Key{
		Group:     group,
		Kind:      jsontree.Get[string](content, "kind"),
		Namespace: jsontree.Get[string](content, "metadata", "namespace"),
	}
	if name := jsontree.Get[any](content, "metadata", "name"); name != nil {
		key.Name = fmt.Sprint(name) // YAML may have read the name as a number.
	}
	if key.IsClusterScoped() {
		key.Namespace = ""
	} else if key.Namespace == "" {
		key.Namespace = namespace
	}
	return &Object{Key: key, Version: version, Template: template, Content: content}
}

// GVK returns the object's group, version and kind.
func (o *Object) GVK() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: o.Group, Version: o.Version, Kind: o.Kind}
}

// Annotation returns the value of an annotation, or "".
func (o *Object) Annotation(name string) string {
	return jsontree.Get[string](o.Content, "metadata", "annotations", name)
}

// PodSpec returns the spec of the Pods that the object runs, or nil.
func (o *Object) PodSpec() map[string]any {
	if o.PodTemplate() == "" && !o.Is("", "Pod") {
		return nil
	}
	return jsontree.Get[map[string]any](o.Content, jsontree.Split(o.PodTemplate()+"/spec")...)
}

// PodTemplate returns the JSON pointer of the object's Pod template, or "" if it has none.
func (o *Object) PodTemplate() string {
	for _, pointer := range []string{"/spec/template", "/spec/jobTemplate/spec/template"} {
		if _, ok := jsontree.Lookup(o.Content, jsontree.Split(pointer+"/spec/containers")...); ok {
			return pointer
		}
	}
	return ""
}

// Placed returns the object with the namespace that it ends up in. It shares the rest of its content.
func (o *Object) Placed() *unstructured.Unstructured {
	metadata := jsontree.Merge(jsontree.Get[map[string]any](o.Content, "metadata"), map[string]any{"namespace": o.Namespace})
	if o.Namespace == "" {
		delete(metadata, "namespace")
	}
	content := jsontree.Merge(o.Content, nil)
	content["metadata"] = metadata
	return &unstructured.Unstructured{Object: content}
}

// CRDOf returns the content of the CRD among some objects that defines a kind, or nil.
func CRDOf(kind schema.GroupKind, objects []*Object) map[string]any {
	for _, o := range objects {
		if o.IsCRD() && jsontree.At(o.Content, "/spec/group") == kind.Group && jsontree.At(o.Content, "/spec/names/kind") == kind.Kind {
			return o.Content
		}
	}
	return nil
}

// AsStored returns a Secret with its stringData moved into its data, as the API server does, and any other object as it is.
func (o *Object) AsStored() *Object {
	texts := jsontree.Get[map[string]any](o.Content, "stringData")
	if !o.Is("", "Secret") || len(texts) == 0 {
		return o
	}
	data := map[string]any{}
	for key, value := range texts {
		text, isText := value.(string)
		if !isText && value != nil {
			return o // The API server refuses it.
		}
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	stored := *o
	stored.Content = jsontree.Merge(o.Content, map[string]any{"data": data})
	delete(stored.Content, "stringData")
	return &stored
}
