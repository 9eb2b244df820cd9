package health

import (
	"fmt"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

const customizationsKey = "resource.customizations"

// customization is what argocd-cm says about the health of one kind, or of a pattern of kinds.
type customization struct {
	Script   string `json:"health.lua"`
	OpenLibs bool   `json:"health.lua.useOpenLibs"`
}

// readCustomizations returns the customizations by "group/Kind". There are two ways to write them: as
// YAML under one key, and as keys of the form resource.customizations.SETTING.GROUP_KIND. The second wins.
func readCustomizations(argocdCM map[string]string) (map[string]customization, error) {
	var byKind map[string]customization
	if err := yaml.Unmarshal([]byte(argocdCM[customizationsKey]), &byKind); err != nil {
		return nil, fmt.Errorf("%s: %w", customizationsKey, err)
	}
	if byKind == nil {
		byKind = map[string]customization{}
	}
	for _, key := range jsontree.Keys(argocdCM) {
		setting, groupKind, ok := splitHealthKey(key)
		if !ok {
			continue
		}
		if strings.Count(groupKind, "_") > 1 {
			return nil, fmt.Errorf("%s: the key ends in GROUP_KIND or KIND", key)
		}
		kind := strings.Replace(groupKind, "_", "/", 1)
		if kind == "all" {
			kind = "*/*"
		}
		c := byKind[kind]
		if setting == "health" {
			c.Script = argocdCM[key]
		} else {
			openLibs, err := strconv.ParseBool(argocdCM[key])
			if err != nil {
				return nil, fmt.Errorf("%s: the value is true or false", key)
			}
			c.OpenLibs = openLibs
		}
		byKind[kind] = c
	}
	return byKind, nil
}

// splitHealthKey takes resource.customizations.SETTING.GROUP_KIND apart, if the setting is about health.
func splitHealthKey(key string) (setting, groupKind string, ok bool) {
	rest, isCustomization := strings.CutPrefix(key, customizationsKey+".")
	setting, groupKind, hasKind := strings.Cut(rest, ".")
	isAboutHealth := setting == "health" || setting == "useOpenLibs"
	return setting, groupKind, isCustomization && hasKind && isAboutHealth
}
