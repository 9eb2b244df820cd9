package fluxrepo

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// variableUse captures the dollar signs before a variable, its name, and the operator of a default.
	variableUse = regexp.MustCompile(`(\$+)\{#?([A-Za-z_]\w*)(:?[=-])?[^{}]*\}`)
)

func checkVariableNames(variables map[string]string) error {
	for _, name := range jsontree.Keys(variables) {
		if !variableName.MatchString(name) {
			return fmt.Errorf("%q is not a valid name for a variable", name)
		}
	}
	return nil
}

func (e *entry) optsOut() bool {
	const mark = kustomizeGroup + "/substitute"
	return e.object.GetLabels()[mark] == "disabled" || e.object.GetAnnotations()[mark] == "disabled"
}

// rewrite changes the object as YAML text, as Flux does: a variable can so become a number or a list.
func (e *entry) rewrite(change func(text string) (string, error)) {
	before, err := yaml.Marshal(e.object.Object)
	if err != nil {
		e.report(finding.InvalidInput, finding.Error, "", "The object cannot be written as YAML.")
		return
	}
	after, err := change(string(before))
	if err != nil {
		e.report(finding.InvalidInput, finding.Error, "", "Flux cannot substitute variables here: a ${...} is malformed. Write a literal one as $${...}.")
		return
	}
	if after == string(before) {
		return
	}
	content, err := e.decodeSubstituted(after)
	if err != nil {
		e.report(finding.InvalidInput, finding.Error, "", "With its variables substituted, the object is not valid YAML. Quote the variable.")
		return
	}
	e.object.Object = content
}

func (e *entry) decodeSubstituted(text string) (map[string]any, error) {
	var content map[string]any
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = utiljson.Unmarshal(data, &content)
	}
	if err != nil || content == nil {
		return nil, errors.New("not an object")
	}
	spelling := map[string]string{}
	if documents, err := (yamlstream.Chunk{Text: text}).Decode(); err == nil && len(documents) == 1 {
		for _, scalar := range documents[0].Ambiguous {
			spelling[scalar.Pointer] = scalar.Text
			keys := jsontree.Split(scalar.Pointer)
			_, staysText := jsontree.Get[any](content, keys...).(string)
			if jsontree.Within(scalar.Pointer, "/spec/values") && !staysText && !isFileMode(scalar) && jsontree.Get[string](e.object.Object, keys...) != "" {
				e.report(finding.AmbiguousValue, finding.Warning, scalar.Pointer,
					"As under Flux, the variable's value is read as a number or a boolean, so 1.10 becomes 1.1 and no becomes false. "+
						"Put quotes into the variable's value, or write what you mean.")
			}
		}
	}
	numbersToText(content, spelling)
	return content, nil
}

// substituteGiven replaces the given variables in an object outside a walk, where the others are unknown and stay.
func (e *entry) substituteGiven(variables map[string]string) {
	e.origin.Unsubstituted = true
	if len(variables) == 0 || e.optsOut() {
		return
	}
	value := func(name string) (string, bool) { return oneLine(variables[name]), true }
	staysAsIs := func(use []string) bool { _, given := variables[use[2]]; return !given && len(use[1])%2 == 1 }
	e.rewrite(func(text string) (string, error) {
		if !slices.ContainsFunc(variableUse.FindAllStringSubmatch(text, -1), staysAsIs) {
			e.origin.Unsubstituted = false
			return envsubst.Eval(text, value)
		}
		var failure error
		return variableUse.ReplaceAllStringFunc(text, func(use string) string {
			if parts := variableUse.FindStringSubmatch(use); staysAsIs(parts) || len(parts[1])%2 == 0 {
				return use
			}
			replaced, err := envsubst.Eval(use, value)
			failure = errors.Join(failure, err)
			return replaced
		}), failure
	})
}

// oneLine drops line breaks from a variable's value, as Flux does.
func oneLine(value string) string { return strings.ReplaceAll(value, "\n", "") }
