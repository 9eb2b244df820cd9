package reposerver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/kustomize"
)

// edit does what Argo CD does with `kustomize edit`, for each of a source's options.
func (b build) edit(k *types.Kustomization, files fs.FS) error {
	options := b.Options
	k.NamePrefix = cmp.Or(options.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(options.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(options.Namespace, k.Namespace)
	for _, image := range options.Images {
		setImage(k, b.Variables.Envsubst(string(image)))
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
		isLeftOut := options.IgnoreMissingComponents && kustomize.FileIn(files, path.Join(b.Dir, component)) == ""
		if !isLeftOut && !slices.Contains(k.Components, component) {
			k.Components = append(k.Components, component)
		}
	}
	if err := b.addMetadata(k); err != nil {
		return err
	}
	patches, err := patchesOf(options)
	k.Patches = append(k.Patches, patches...)
	return err
}

//nolint:staticcheck // Argo CD sets the deprecated field commonLabels.
func (b build) addMetadata(k *types.Kustomization) error {
	options := b.Options
	labels, annotations := b.substituted(options.CommonLabels), options.CommonAnnotations
	if options.CommonAnnotationsEnvsubst {
		annotations = b.substituted(annotations)
	}

	pairs := &k.CommonLabels
	if options.LabelWithoutSelector && len(labels) > 0 {
		isAlike := func(l types.Label) bool {
			return !l.IncludeSelectors && l.IncludeTemplates == options.LabelIncludeTemplates
		}
		if !slices.ContainsFunc(k.Labels, isAlike) {
			k.Labels = append(k.Labels, types.Label{IncludeTemplates: options.LabelIncludeTemplates})
		}
		pairs = &k.Labels[slices.IndexFunc(k.Labels, isAlike)].Pairs
	} else if options.LabelIncludeTemplates && len(labels) > 0 {
		return errors.New("labelIncludeTemplates needs labelWithoutSelector")
	}
	return cmp.Or(
		addPairs(pairs, labels, options.ForceCommonLabels, "forceCommonLabels"),
		addPairs(&k.CommonAnnotations, annotations, options.ForceCommonAnnotations, "forceCommonAnnotations"),
	)
}

func (b build) substituted(pairs map[string]string) map[string]string {
	result := map[string]string{}
	for key, value := range pairs {
		result[key] = b.Variables.Envsubst(value)
	}
	return result
}

func addPairs(into *map[string]string, pairs map[string]string, isForced bool, forceOption string) error {
	for _, key := range jsontree.Keys(pairs) {
		if _, exists := (*into)[key]; exists && !isForced {
			return fmt.Errorf("the kustomization sets %s already, and Argo CD replaces that only with %s", key, forceOption)
		}
	}
	*into = labels.Merge(*into, pairs)
	return nil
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
