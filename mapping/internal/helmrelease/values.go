package helmrelease

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	fluxvalues "github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
)

// mergedValues merges the values as Flux does.
type mergedValues struct {
	*release
	valuesText string
	// originals are the documents that the values come from, for their comments.
	originals []yamlstream.Original
}

// mergeValues sets the chart's values, and returns the parameters that they need.
func (m *mergedValues) mergeValues(ctx context.Context) ([]argov1.HelmParameter, error) {
	raw := jsontree.Get[any](m.self.Object, "spec", "values")
	// Flux reads inline integers as floats. As json.Number they keep their digits,
	// and stand apart from the true integers that a targetPath yields.
	inline, isMap := jsontree.Map(raw, func(scalar any) any {
		if integer, ok := scalar.(int64); ok {
			return json.Number(strconv.FormatInt(integer, 10))
		}
		return scalar
	}).(map[string]any)
	if !isMap && raw != nil {
		m.Findings.Block(finding.InvalidValues, m.self.At("/spec/values"), "The values are not a map. Remove the | or > after `values:`.")
	}
	texts := valuesClient{texts: map[string]string{}}
	var refs []fluxmeta.ValuesReference
	for i, ref := range m.spec.ValuesFrom {
		field := jsontree.Index("/spec/valuesFrom", i)
		text, ok, err := m.referencedText(ctx, field, ref)
		if err != nil {
			return nil, err
		}
		if !ok {
			continue
		}
		if err := yamlstream.CheckAliases(text); err != nil && ref.TargetPath == "" {
			m.Findings.Block(finding.InvalidValues, m.self.At(field), "The values are refused: %v.", err)
			continue
		}
		if ref.TargetPath != "" && ref.Literal {
			text = quoteLiteral(text)
		}
		// The comments of a Secret are as secret as its values, and may hold earlier ones.
		if ref.TargetPath == "" && ref.Kind != "Secret" {
			m.originals = append(m.originals, yamlstream.Original{Text: text})
		}
		texts.texts[field] = text
		refs = append(refs, fluxmeta.ValuesReference{Kind: "ConfigMap", Name: field, TargetPath: ref.TargetPath})
	}
	merged, err := fluxvalues.ChartValuesFromReferences(ctx, logr.Discard(), texts, "", inline, refs...)
	if failure, ok := errors.AsType[*fluxvalues.ErrValuesReference](err); ok {
		m.blockUnmergeable(failure)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if len(merged) > 0 {
		text, err := m.marshalValues(merged.AsMap())
		if err != nil {
			m.Findings.Block(finding.InvalidValues, m.self.At("/spec/values"), "The values cannot be written as YAML.")
		}
		m.valuesText = string(text)
	}
	m.Chart.Values = jsontree.Get[map[string]any](jsontree.Map(merged.AsMap(), numberAsFloat))
	return integerParameters(merged.AsMap(), ""), nil
}

func (m *mergedValues) marshalValues(values map[string]any) ([]byte, error) {
	if !m.settings.ValuesFiles {
		return yamlstream.Marshal(values)
	}
	for _, text := range m.self.Origin.Texts {
		m.originals = append(m.originals, yamlstream.Original{Text: text, Pointer: "/spec/values"})
	}
	return yamlstream.MarshalLike(values, m.originals)
}

// blockUnmergeable explains a failed merge in words of its own, since Flux's message quotes the value.
func (m *mergedValues) blockUnmergeable(failure *fluxvalues.ErrValuesReference) {
	at := m.self.At(failure.Name.Name)
	if errors.Is(failure.Reason, fluxvalues.ErrValuesDataRead) {
		m.Findings.Block(finding.InvalidValues, at, "The key does not hold a YAML map (%v). Fix it, or give a targetPath.",
			yamlstream.Chunk{Line: 1}.Explain(failure.Err))
		return
	}
	m.Findings.Block(finding.InvalidValues, at,
		"The value cannot be set at its targetPath, which reads it as Helm's `--set` does. "+
			"Check the path, and escape commas or set literal.")
}

func numberAsFloat(scalar any) any {
	if number, ok := scalar.(json.Number); ok {
		float, _ := number.Float64() // It was an int64.
		return float
	}
	return scalar
}

// referencedText returns the text behind a valuesFrom entry, or reports why there is none.
func (m *mergedValues) referencedText(
	ctx context.Context, field string, ref fluxmeta.ValuesReference,
) (text string, usable bool, err error) {
	at := m.self.At(field)
	if ref.Kind == "" || ref.Name == "" {
		m.Findings.Block(finding.InvalidInput, at, "The entry needs a kind and a name.")
		return "", false, nil
	}
	key := types.NamespacedName{Namespace: m.self.GetNamespace(), Name: ref.Name}
	holder, found, err := m.store.Find(ctx, ref.Kind, key)
	if err != nil {
		return "", false, err
	}
	what, pointer := ref.Kind+" "+key.String(), ""
	var unreadable error
	if found {
		text, pointer, unreadable = holder.Value(ref.GetValuesKey())
		what = "Key " + strconv.Quote(ref.GetValuesKey()) + " of " + what
	}
	isSecret := ref.Kind == "Secret"
	if pointer == "" && ref.Optional {
		m.reportOptional(at, what, !found)
		return "", false, nil
	}

	refused := isSecret && !m.settings.AllowSecretValues
	if refused {
		m.Findings.Block(finding.SecretValues, at,
			"Values from Secret %s would become plain text in the Application. "+
				"Let the chart read an existing Secret, or allow plain text.", key)
	}
	switch {
	case pointer == "":
		m.Findings.Block(finding.MissingValues, at,
			"%s was not found. Add it to the input; if a Kustomize generator makes it, convert the whole repository.", what)
	case strings.Contains(text, fluxobject.SOPSMark):
		m.Findings.Block(finding.MissingValues, at, "%s is encrypted with SOPS. Convert a decrypted copy.", what)
	case unreadable != nil:
		m.Findings.Block(finding.InvalidValues, holder.At(pointer), "Kubernetes would refuse this object: %v.", unreadable)
	case !refused:
		usable = m.reader.Use(holder, pointer)
	}
	if !usable {
		return "", false, nil
	}
	m.reader.Confidential = m.reader.Confidential || isSecret
	m.reader.ReportVariables(holder, pointer, text)
	if !m.settings.ForPlugin {
		m.Findings.Inform(finding.Approximate, at, "The values are copied into the Application. Convert again when they change.")
	}
	return text, true, nil
}

func (m *mergedValues) reportOptional(at report.Place, what string, isAbsent bool) {
	const message = "%s is optional and was not found, so its values are left out. " +
		"If the cluster has it, add it to the input."
	// What is optional is often made by another tool, so the cluster may well have what the input lacks.
	if isAbsent && m.store.OriginOf != nil && !m.self.Origin.Complete {
		m.Findings.Hold(finding.OptionalValues, at, message+" If not, add an empty one.", what)
		return
	}
	m.Findings.Warn(finding.OptionalValues, at, message, what)
}

// valuesClient hands Flux's merge the strings that were already read, each as a ConfigMap.
type valuesClient struct {
	client.Client
	texts map[string]string
}

func (c valuesClient) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if configMap, ok := object.(*corev1.ConfigMap); ok {
		configMap.Data = map[string]string{"values.yaml": c.texts[key.Name]}
	}
	return nil
}

// quoteLiteral makes this version of Flux's merge take a string verbatim, as later
// ones do for `literal`. Quotes make it a string, every character is escaped, and
// the comma keeps a final quote of the text from being trimmed with ours.
func quoteLiteral(text string) string {
	var quoted strings.Builder
	for _, c := range text {
		quoted.WriteString(`\` + string(c))
	}
	return `"` + quoted.String() + `,"`
}

var setKeyEscaper = strings.NewReplacer(`\`, `\\`, ".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`)

// integerParameters repeats the integers of a targetPath as parameters. Helm reads
// numbers in a values file as floats, and would print 1000000 as 1e+06 where Flux did not.
func integerParameters(node any, name string) []argov1.HelmParameter {
	var parameters []argov1.HelmParameter
	switch node := node.(type) {
	case int64:
		return []argov1.HelmParameter{{Name: name[1:], Value: strconv.FormatInt(node, 10)}}
	case map[string]any:
		for _, key := range jsontree.Keys(node) {
			parameters = append(parameters, integerParameters(node[key], name+"."+setKeyEscaper.Replace(key))...)
		}
	case []any:
		for i, item := range node {
			parameters = append(parameters, integerParameters(item, name+"["+strconv.Itoa(i)+"]")...)
		}
	}
	return parameters
}
