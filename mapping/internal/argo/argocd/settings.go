package argocd

import (
	"errors"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

const (
	// customizations is the key of argocd-cm that has all kinds in one text. Other keys start with it, and have one.
	customizations = "resource.customizations"
	rulePrefix     = customizations + ".ignoreDifferences."
)

// GlobalRule is an ignore rule in argocd-cm, which counts for every Application.
type GlobalRule struct {
	argov1.ResourceIgnoreDifferences
	// Key is the key of the ConfigMap's data that has it.
	Key string
	// Err is set if Argo CD cannot read the key.
	Err error
}

// GlobalRules returns the rules in the data of argocd-cm. A kind's own key replaces what the shared one has for it.
func GlobalRules(config map[string]string) []GlobalRule {
	byKind := map[string]GlobalRule{}
	overrides, err := sharedOverrides(config)
	if err != nil {
		byKind[customizations] = GlobalRule{Key: customizations, Err: err}
	}
	for groupKind, override := range overrides {
		ignored := override.IgnoreDifferences
		if len(ignored.JSONPointers)+len(ignored.JQPathExpressions)+len(ignored.ManagedFieldsManagers) > 0 {
			byKind[groupKind] = globalRule(customizations, groupKind, ignored)
		}
	}
	for key, text := range config {
		suffix, isRule := strings.CutPrefix(key, rulePrefix)
		if !isRule {
			continue
		}
		groupKind := strings.ReplaceAll(suffix, "_", "/")
		if suffix == "all" {
			groupKind = "*/*"
		}
		var ignored argov1.OverrideIgnoreDiff
		if err := decode(text, &ignored); err != nil {
			byKind[groupKind] = GlobalRule{Key: key, Err: err}
		} else {
			byKind[groupKind] = globalRule(key, groupKind, ignored)
		}
	}
	var rules []GlobalRule
	for _, groupKind := range jsontree.Keys(byKind) {
		rules = append(rules, byKind[groupKind])
	}
	return rules
}

func sharedOverrides(config map[string]string) (map[string]argov1.ResourceOverride, error) {
	var overrides map[string]argov1.ResourceOverride
	err := decode(config[customizations], &overrides)
	return overrides, err
}

func decode(text string, into any) error {
	if yamlstream.CheckAliases(text) != nil || yaml.Unmarshal([]byte(text), into) != nil {
		return errors.New("it is not YAML of the form that Argo CD expects")
	}
	return nil
}

func globalRule(key, groupKind string, ignored argov1.OverrideIgnoreDiff) GlobalRule {
	group, kind, hasGroup := strings.Cut(groupKind, "/")
	if !hasGroup {
		group, kind = "", group
	}
	rule := GlobalRule{Key: key,
		Group:                 group,
		Kind:                  kind,
		JSONPointers:          ignored.JSONPointers,
		JQPathExpressions:     ignored.JQPathExpressions,
		ManagedFieldsManagers: ignored.ManagedFieldsManagers}
	if strings.Contains(kind, "/") {
		rule.Err = errors.New("it names more than a group and a kind")
	}
	return rule
}

// ChecksApplicationHealth reports whether argocd-cm has a health check for Applications, which Argo CD itself lacks.
func (in *Installation) ChecksApplicationHealth() bool {
	overrides, _ := sharedOverrides(in.Config) // GlobalRules reports a string that does not parse.
	for _, groupKind := range []string{"argoproj.io/Application", "argoproj.io/*", "*/Application", "*/*"} {
		if overrides[groupKind].HealthLua != "" {
			return true
		}
	}
	return in.Config[customizations+".health.argoproj.io_Application"] != ""
}

// BuildOptionsKey is the key of argocd-cm that has the flags for kustomize.
const BuildOptionsKey = "kustomize.buildOptions"

// HasBuildOption reports whether those flags have a word.
func (in *Installation) HasBuildOption(word string) bool {
	return strings.Contains(in.Config[BuildOptionsKey], word)
}
