package fluxobject

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/fields"
)

// Reader reads the objects behind one Application, and adds what it finds to that Application's findings.
type Reader struct {
	Findings *report.List
	// LiteralVariables are the names for which ${NAME} is meant as it stands; "*" is all.
	LiteralVariables []string
	// ForPlugin leaves out the findings about fields that the plugin follows.
	ForPlugin bool
	// Confidential is set once an object has been used that may hold a Secret's value.
	Confidential bool
}

// Use takes over what was found when an object was read, as far as it bears on the
// field that is used, and reports whether the field can be used.
func (r *Reader) Use(object Object, field string) bool {
	usable := true
	for _, f := range object.Origin.Findings {
		elsewhere := f.Field != "" && !jsontree.Within(f.Field, field) && !jsontree.Within(f.Field, "/metadata")
		if elsewhere {
			continue
		}
		f.Effect = effectOfOrigin(f)
		usable = usable && f.Effect != finding.Blocks
		*r.Findings = append(*r.Findings, f)
	}
	r.Confidential = r.Confidential || object.Origin.Confidential
	return usable
}

// effectOfOrigin grades a finding about how an object was read. An error means that the object is not
// what Flux has. A reader that was written before findings had effects gives only the code.
func effectOfOrigin(f finding.Finding) finding.Effect {
	doubts := []string{
		finding.DefaultNamespace, finding.UnresolvedVariable, finding.SuspendedParent, finding.RemoteBase,
	}
	switch {
	case f.Severity == finding.Error:
		return finding.Blocks
	case f.Effect == "" && slices.Contains(doubts, f.Code):
		return finding.Holds
	}
	return f.Effect
}

// ReadSpec decodes a Flux object's spec, answers for its fields, and reports whether it can be used.
func (r *Reader) ReadSpec(object Object, spec any) bool {
	usable := r.Use(object, "/spec")
	raw, isMap := object.Object["spec"].(map[string]any)
	if !isMap {
		r.Findings.Block(finding.InvalidInput, object.At("/spec"), "The object has no spec.")
		return false
	}
	if !usable {
		return false
	}

	before := len(*r.Findings)
	r.ReportVariables(object, "/metadata/name", object.GetName())
	r.ReportVariables(object, "/metadata/namespace", object.GetNamespace())
	r.ReportVariables(object, "/spec", raw)
	fields.Answer(r.Findings, object.At("/spec"), raw, r.ForPlugin)
	jsontree.Walk(raw, "/spec", func(pointer string, value any) {
		if text, _ := value.(string); strings.HasPrefix(text, SOPSMark) {
			r.Findings.Block(finding.MissingValues, object.At(pointer),
				"The value is encrypted with SOPS. Convert a decrypted copy.")
		}
	})
	return !finding.Blocked((*r.Findings)[before:]) && r.decode(object, raw, spec)
}

func (r *Reader) decode(object Object, raw map[string]any, spec any) bool {
	// The values are read from the raw object, which keeps nulls and large integers.
	typed := maps.Clone(raw)
	delete(typed, "values")
	data, err := json.Marshal(typed)
	if err == nil {
		err = utiljson.Unmarshal(data, spec)
	}
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		r.Findings.Block(finding.InvalidInput, object.At("/spec/"+strings.ReplaceAll(wrongType.Field, ".", "/")),
			"The field has the wrong type: Flux reads it as %s. Quote a value that is meant as text.", wrongType.Type)
	} else if err != nil {
		r.Findings.Block(finding.InvalidInput, object.At("/spec"),
			"Flux would refuse this spec: a field has the wrong form.")
	}
	return err == nil
}

// variable matches what Flux's post-build substitution replaces.
var variable = regexp.MustCompile(`\$\{#?([A-Za-z_]\w*)[^}]*\}`)

// HasVariable reports whether a string holds a ${VAR}.
func HasVariable(text string) bool { return variable.MatchString(text) }

// ReportVariables holds the Application for each ${VAR} in a field that Flux may have replaced.
func (r *Reader) ReportVariables(object Object, field string, content any) {
	const optOut = "kustomize.toolkit.fluxcd.io/substitute"
	optsOut := object.GetAnnotations()[optOut] == "disabled" || object.GetLabels()[optOut] == "disabled"
	if !object.Origin.Unsubstituted || optsOut || slices.Contains(r.LiteralVariables, "*") {
		return
	}
	jsontree.Walk(content, field, func(pointer string, value any) {
		text, _ := value.(string)
		if !strings.Contains(pointer, "${") && !strings.Contains(text, "${") {
			return
		}
		for _, match := range variable.FindAllStringSubmatch(pointer+" "+text, -1) {
			name := match[1]
			if slices.Contains(r.LiteralVariables, name) {
				continue
			}
			shown := "${" + name + "}"
			if object.GetKind() == "Secret" {
				// The variable's name is part of the Secret's text.
				shown = "A ${...} in the Secret"
			}
			r.Findings.Hold(finding.VariableLeft, object.At(pointer),
				"%s is left as it stands, but Flux may replace it. Give its value, "+
					"convert the whole repository, or declare the variable literal.", shown)
		}
	})
}
