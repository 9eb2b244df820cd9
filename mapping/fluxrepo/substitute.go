package fluxrepo

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
)

// variableUse captures the dollar signs before a variable, its name, and the operator of a default.
var variableUse = regexp.MustCompile(`(\$+)\{#?([A-Za-z_]\w*)(:?[=-])?[^{}]*\}`)

func (e *entry) optsOutOfSubstitution() bool {
	const mark = kustomizeGroup + "/substitute"
	return e.object.GetLabels()[mark] == "disabled" || e.object.GetAnnotations()[mark] == "disabled"
}

// hasDollar spares most objects the way through YAML text, which is slow.
func hasDollar(node any) bool {
	switch node := node.(type) {
	case string:
		return strings.Contains(node, "$")
	case []any:
		return slices.ContainsFunc(node, hasDollar)
	case map[string]any:
		for key, value := range node {
			if hasDollar(key) || hasDollar(value) {
				return true
			}
		}
	}
	return false
}

// rewrite changes the object as YAML text, as Flux does: a variable can so become a number or a list.
func (e *entry) rewrite(change func(text string) (string, error)) {
	if !hasDollar(e.object.Object) {
		return
	}
	before, err := yaml.Marshal(e.object.Object)
	if err != nil {
		e.findings.Block(finding.InvalidInput, e.at(""), "The object cannot be written as YAML.")
		return
	}
	after, err := change(string(before))
	if err != nil {
		e.findings.Block(finding.InvalidInput, e.at(""),
			"Flux cannot substitute variables here: a ${...} is malformed. Write a literal one as $${...}.")
		return
	}
	if after != string(before) && !e.takeSubstituted(after) {
		advice := "Kustomize drops the quotes around a variable, so put them into its value."
		if i := slices.IndexFunc(e.findings, func(f finding.Finding) bool { return f.Code == finding.EmptyVariable }); i >= 0 {
			advice = e.findings[i].Message
		}
		e.findings.Block(finding.InvalidInput, e.at(""), "With its variables substituted, the object is not valid YAML. %s", advice)
	}
}

// takeSubstituted makes a string the object's content, and reports whether it is an object.
func (e *entry) takeSubstituted(text string) bool {
	if yamlstream.CheckAliases(text) != nil {
		return false
	}
	var content map[string]any
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil || utiljson.Unmarshal(data, &content) != nil || content == nil {
		return false
	}
	var ambiguous []yamlstream.Scalar
	if documents, err := (yamlstream.Chunk{Text: text}).Decode(); err == nil && len(documents) == 1 {
		ambiguous = documents[0].Ambiguous
	}
	for _, scalar := range ambiguous {
		keys := jsontree.Split(scalar.Pointer)
		wasText := jsontree.Get[string](e.object.Object, keys...) != ""
		_, staysText := jsontree.Get[any](content, keys...).(string)
		if wasText && !staysText && isDoubtfulValue(scalar) {
			e.findings.Warn(finding.AmbiguousValue, e.at(scalar.Pointer),
				"As under Flux, the variable's value is read as a number or a boolean, "+
					"so 1.10 becomes 1.1 and no becomes "+
					"false. Put quotes into the variable's value, or write what you mean.")
		}
	}
	if e.key().canBeLookedUp() {
		numbersToText(content, ambiguous)
	}
	e.object.Object = content
	return true
}

// substituteGiven replaces the given variables in an object outside a walk, where the others are unknown and stay.
func (s *Set) substituteGiven(e *entry) {
	e.origin.Unsubstituted = true
	if e.optsOutOfSubstitution() {
		return
	}
	variables := s.opts.Variables
	value := func(name string) (string, bool) {
		s.noteUse(variableOption, name)
		return oneLine(variables[name]), true
	}
	// Two dollar signs stand for a literal one.
	isEscaped := func(use []string) bool { return len(use[1])%2 == 0 }
	isUnknown := func(use []string) bool {
		_, given := variables[use[2]]
		return !given && !isEscaped(use)
	}
	e.rewrite(func(text string) (string, error) {
		uses := variableUse.FindAllStringSubmatch(text, -1)
		for _, use := range uses {
			if isUnknown(use) {
				e.noteMissing(use[2])
			}
		}
		if len(variables) == 0 {
			return text, nil
		}
		if !slices.ContainsFunc(uses, isUnknown) {
			e.origin.Unsubstituted = false
			return envsubst.Eval(text, value)
		}
		var failure error
		text = variableUse.ReplaceAllStringFunc(text, func(use string) string {
			if parts := variableUse.FindStringSubmatch(use); isUnknown(parts) || isEscaped(parts) {
				return use
			}
			replaced, err := envsubst.Eval(use, value)
			failure = errors.Join(failure, err)
			return replaced
		})
		return text, failure
	})
}

// oneLine drops line breaks from a variable's value, as Flux does.
func oneLine(value string) string { return strings.ReplaceAll(value, "\n", "") }
