package reposerver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
)

// kustomization builds a folder, or returns the chart if the folder is one of our wrappers.
func (s sourceReader) kustomization(checkout checkouts.Checkout) (Part, error) {
	if s.source.Kustomize.IsZero() {
		if request, err := wrapperRequest(s.source, s.application.Spec.Project, checkout.Files, s.Argo); err == nil {
			request.Helm = s.Helm
			if request.Source.Kind == fetch.Git {
				request.Checkout = checkout.Local()
			}
			return Part{Chart: &request}, nil
		}
	}
	folder := kustomize.Folder{Files: checkout.Files, Dir: folderOf(s.source), RootOnly: s.Strict, SkipRemote: s.SkipRemote}
	if s.source.Kustomize != nil {
		folder.Edit = func(k *types.Kustomization) error { return s.edit(k, checkout.Files) }
	}
	objects, err := folder.Build()
	needsPlugin := err != nil && strings.Contains(err.Error(), "external plugins disabled")
	if errors.Is(err, kustomize.ErrNeedsMore) || needsPlugin {
		return Part{}, unsupportedError{err}
	}
	return Part{Objects: objects}, err
}

// edit does what Argo CD does with `kustomize edit`, for each of a source's options.
func (s sourceReader) edit(k *types.Kustomization, files fs.FS) error {
	options := s.source.Kustomize
	k.NamePrefix = cmp.Or(options.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(options.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(options.Namespace, k.Namespace)
	for _, image := range options.Images {
		setImage(k, s.environment().Envsubst(string(image)))
	}
	for _, replica := range options.Replicas {
		count, err := replica.GetIntCount()
		if err != nil {
			return fmt.Errorf("the replicas of %s are no number", replica.Name)
		}
		k.Replicas = slices.DeleteFunc(k.Replicas, func(old types.Replica) bool { return old.Name == replica.Name })
		k.Replicas = append(k.Replicas, types.Replica{Name: replica.Name, Count: int64(count)})
	}
	for _, component := range options.Components {
		_, err := fs.Stat(files, path.Join(folderOf(s.source), component))
		isLeftOut := err != nil && options.IgnoreMissingComponents
		if !isLeftOut && !slices.Contains(k.Components, component) {
			k.Components = append(k.Components, component)
		}
	}
	s.addMetadata(k)
	patches, err := patchesOf(options)
	k.Patches = append(k.Patches, patches...)
	return err
}

//nolint:staticcheck // Argo CD sets the deprecated field commonLabels.
func (s sourceReader) addMetadata(k *types.Kustomization) {
	options := s.source.Kustomize
	labels, annotations := s.substituted(options.CommonLabels), options.CommonAnnotations
	if options.CommonAnnotationsEnvsubst {
		annotations = s.substituted(annotations)
	}
	k.CommonAnnotations = joined(k.CommonAnnotations, annotations)
	if options.LabelWithoutSelector && len(labels) > 0 {
		k.Labels = append(k.Labels, types.Label{Pairs: labels, IncludeTemplates: options.LabelIncludeTemplates})
	} else {
		k.CommonLabels = joined(k.CommonLabels, labels)
	}
}

func (s sourceReader) substituted(pairs map[string]string) map[string]string {
	result := map[string]string{}
	for key, value := range pairs {
		result[key] = s.environment().Envsubst(value)
	}
	return result
}

func joined(base, over map[string]string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, base)
	maps.Copy(result, over)
	return result
}

// patchesOf converts by way of JSON, since Argo CD's type is a copy of kustomize's.
func patchesOf(options *argov1.ApplicationSourceKustomize) ([]types.Patch, error) {
	var patches []types.Patch
	data, err := json.Marshal(options.Patches)
	if err == nil {
		err = json.Unmarshal(data, &patches)
	}
	return patches, err
}

// setImage takes "NAME:TAG", "NAME@DIGEST" or "OLD=" before a new name, with or without one of those.
func setImage(k *types.Kustomization, text string) {
	var image types.Image
	old, reference, isRenamed := strings.Cut(text, "=")
	if !isRenamed {
		reference = old
	}
	reference, image.Digest, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndex(reference, ":"); colon > strings.LastIndex(reference, "/") {
		reference, image.NewTag = reference[:colon], reference[colon+1:]
	}
	image.Name = reference
	if isRenamed {
		image.Name, image.NewName = old, reference
	}
	isNamesake := func(other types.Image) bool { return other.Name == image.Name }
	var earlier types.Image
	if i := slices.IndexFunc(k.Images, isNamesake); i >= 0 {
		earlier = k.Images[i]
	}
	// A star keeps what the file says.
	image.NewName = unlessStar(image.NewName, earlier.NewName)
	image.NewTag = unlessStar(image.NewTag, earlier.NewTag)
	image.Digest = unlessStar(image.Digest, earlier.Digest)
	k.Images = slices.DeleteFunc(k.Images, isNamesake)
	k.Images = append(k.Images, image)
}

func unlessStar(given, earlier string) string {
	if given == "*" {
		return earlier
	}
	return given
}
