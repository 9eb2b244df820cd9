package fluxrepo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/builder"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// Runtime does for a walk what Flux's controllers do with the cluster and the network. Package plugin has one.
// The kustomization that its methods get is nil for an entry that no Kustomization describes.
//
// With a Runtime, nothing is guessed or left out: a Kustomization that Flux could not apply as a whole has Failed.
type Runtime interface {
	// IsOwn reports whether a GitRepository is the repository that is walked, at its revision.
	IsOwn(source *unstructured.Unstructured) bool
	// Open returns the files of any other source. Its Secrets are among the objects.
	Open(ctx context.Context, source *unstructured.Unstructured, objects mapping.Getter) (fs.FS, error)
	// Cluster returns the cluster as a Kustomization may read it, or nil if there is none to ask.
	Cluster(kustomization *unstructured.Unstructured) mapping.Getter
	// Decrypt takes a file that SOPS may have encrypted, whose name gives its format, and the data of the Secret with the keys.
	Decrypt(ctx context.Context, name string, content []byte, keys map[string][]byte) ([]byte, error)
	// Admit returns an error if a Kustomization may not apply an object that others can refer to.
	Admit(ctx context.Context, kustomization, object *unstructured.Unstructured) error
}

func (k *kustomization) object() *unstructured.Unstructured {
	if k.entry == nil {
		return nil
	}
	return k.entry.object
}

// lookupFor finds an object in Git, or else in the cluster as the Kustomization sees it. It also reports whether the answer is certain.
func (w *walker) lookupFor(k *kustomization, wanted key) (_ *entry, isCertain bool) {
	if w.opts.Runtime == nil {
		return w.lookupData(wanted), false
	}
	e, cluster := w.lookup(wanted), w.opts.Runtime.Cluster(k.object())
	if cluster == nil || w.set.decides(e) {
		return e, cluster != nil
	}
	live, err := read.One(w.ctx, cluster, wanted.WithVersion("v1"), wanted.namespacedName())
	if k.failure = cmp.Or(k.failure, err); live != nil {
		return &entry{object: live}, true
	}
	return e, true
}

// decides reports whether the cluster need not be asked for an object. Flux may have been told to leave the cluster's copy alone.
func (s *Set) decides(e *entry) bool {
	return e.isReadable() && (s.opts.Runtime == nil || !e.key().holdsData() || !e.isLeftAlone() && !e.hasMark("ssa", "Merge"))
}

// fetchSource returns the files of a source that is not the repository itself.
func (w *walker) fetchSource(from key, e *entry) (*source.Tree, error) {
	if e == nil {
		return nil, fmt.Errorf("%s is neither in Git nor in the cluster", from.ref())
	}
	if finding.HasError(e.findings) {
		return nil, fmt.Errorf("%s is not valid: %s", from.ref(), finding.Sorted(e.findings)[0].Message)
	}
	folder := path.Join(from.Kind, from.namespace, from.name)
	files, err := w.opts.Runtime.Open(w.ctx, e.object, walkedObjects{w})
	if err == nil && w.sources.folders[folder] == nil {
		w.sources.folders[folder], err = source.List(files, folder)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", from.ref(), err)
	}
	w.sourceIn[folder] = from
	return w.sources.filter(filter{folder, jsontree.Get[string](e.object.Object, "spec", "ignore")}), nil
}

// walkedObjects is a Getter for what a walk has met so far, or else for what the cluster has.
type walkedObjects struct{ *walker }

func (o walkedObjects) Get(_ context.Context, name client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind := into.GetObjectKind().GroupVersionKind().GroupKind()
	e := o.lookupData(key{kind, name.Namespace, name.Name})
	target, isUnstructured := into.(*unstructured.Unstructured)
	if e == nil || !isUnstructured {
		return apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, name.Name)
	}
	target.Object = jsontree.Clone(e.object.Object)
	return nil
}

// decrypterOf returns nil unless the Kustomization decrypts, and the walk can do that.
func (w *walker) decrypterOf(k *kustomization) builder.Decrypt {
	decryption := k.spec.Decryption
	if w.opts.Runtime == nil || decryption == nil {
		return nil
	}
	var keys map[string][]byte
	if decryption.SecretRef != nil {
		name := newKey("", "Secret", k.key.namespace, decryption.SecretRef.Name)
		if secret, isCertain := w.lookupFor(k, name); secret != nil {
			keys = fluxobject.Object{Unstructured: secret.object}.Values()
		} else if isCertain {
			k.failure = cmp.Or(k.failure, fmt.Errorf("%s, which has the keys for SOPS, does not exist", name.ref()))
		}
	}
	return func(name string, content []byte) ([]byte, error) {
		return w.opts.Runtime.Decrypt(w.ctx, name, content, keys)
	}
}

// decrypt does what Flux does after the build: it decrypts an object as a whole, or else each file in a Secret.
func (e *entry) decrypt(decrypt builder.Decrypt) error {
	switch {
	case decrypt == nil || strings.EqualFold(e.object.GetAnnotations()[kustomizeGroup+"/decrypt"], "disabled"):
	case jsontree.At(e.object.Object, "/sops/mac") != nil:
		plain, err := decrypt("object.json", []byte(jsontree.Canonical(e.object.Object)))
		if err != nil {
			return fmt.Errorf("%s cannot be decrypted: %w", e.key().ref(), err)
		}
		e.object.Object, e.origin.Confidential = nil, true
		return utiljson.Unmarshal(plain, &e.object.Object)
	case e.key().Kind == "Secret":
		data := jsontree.Get[map[string]any](e.object.Object, "data")
		for name, value := range data {
			if file, err := base64.StdEncoding.DecodeString(fmt.Sprint(value)); err == nil && bytes.Contains(file, []byte(fluxobject.SOPSMark)) {
				if file, err = decrypt(name, file); err != nil {
					return fmt.Errorf("the key %s of %s cannot be decrypted: %w", name, e.key().ref(), err)
				}
				data[name] = base64.StdEncoding.EncodeToString(file)
			}
		}
	}
	return nil
}

// checkWhole notes why Flux would not apply a Kustomization's objects. None of them may then stand for what the cluster has.
func (w *walker) checkWhole(k *kustomization, entries []*entry) {
	if w.opts.Runtime == nil {
		return
	}
	for _, f := range k.build.Findings {
		if f.Severity == finding.Error || f.Code == finding.RemoteBase && w.opts.Cluster != nil {
			k.failure = cmp.Or(k.failure, fmt.Errorf("%s: %s", cmp.Or(f.File, f.Object.Name), strings.TrimSuffix(f.Message, ".")))
		}
	}
	for _, e := range entries {
		if k.failure == nil && e.key().canBeLookedUp() {
			k.failure = w.opts.Runtime.Admit(w.ctx, k.object(), e.object)
		}
	}
}
