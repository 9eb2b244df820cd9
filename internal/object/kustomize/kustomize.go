// Package kustomize runs kustomize in this process, without plugins, and on nothing but the files that it is given.
package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// building guards kustomize's own global OpenAPI state.
var building sync.Mutex

func (s *sandbox) build() (resources resmap.ResMap, err error) {
	building.Lock()
	defer building.Unlock()
	defer forgetSchema(openapi.GetSchemaVersion())
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the input broke kustomize: %v", cause)
		}
	}()
	return s.run(path.Join(mount, s.Dir))
}

func (s *sandbox) run(dir string) (resmap.ResMap, error) {
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	if s.RootOnly {
		options.LoadRestrictions = types.LoadRestrictionsRootOnly
	}
	resources, err := krusty.MakeKustomizer(options).Run(s, dir)
	return resources, cmp.Or(s.refusal, err)
}

// forgetSchema undoes what a kustomization's openapi field did to kustomize's global state, which would
// otherwise change how later builds merge lists. Parsing the built-in schema is slow, so it is kept when it can be.
func forgetSchema(before string) {
	if openapi.GetSchemaVersion() != before {
		openapi.ResetOpenAPI()
	}
}

var (
	emptyIDPart = regexp.MustCompile(`\.?\[no(?:Ns|Grp|Ver)\]`)
	quotedInput = regexp.MustCompile(`(?s)(?:\n|\\n|[{\[\x60]|key name|invalid utf8).*`)
)

// WithoutContent cuts a kustomize error where it starts to quote a patch or an object, which may be a Secret.
func WithoutContent(err error) error {
	return errors.New(quotedInput.ReplaceAllString(emptyIDPart.ReplaceAllString(err.Error(), ""), "..."))
}

// CheckPatches returns an error for a patch whose aliases kustomize would expand until the memory is gone.
func CheckPatches(patches []types.Patch) error {
	for _, patch := range patches {
		if err := yamlstream.CheckAliases(patch.Patch); err != nil {
			return err
		}
	}
	return nil
}
