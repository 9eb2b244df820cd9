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

// mergeValues sets the chart's values, and returns the parameters that they need.
func (p *Projection) mergeValues(ctx context.Context) ([]argov1.HelmParameter, error) {
	raw := jsontree.Get[any](p.self.Object, "spec", "values")
	// Flux reads inline integers as floats. As json.Number they keep their digits,
	// and stand apart from the true integers that a targetPath yields.
	inline, isMap := jsontree.Map(raw, func(scalar any) any {
		if integer, ok := scalar.(int64); ok {
			return json.Number(strconv.FormatInt(integer, 10))
		}
		return scalar
	}).(map[string]any)
	if !isMap && raw != nil {
		p.Findings.Block(finding.InvalidValues, p.self.At("/spec/values"), "The values are not a map. Remove the | or > after `values:`.")
	}
	texts := valuesClient{texts: map[string]string{}}
	var refs []fluxmeta.ValuesReference
	for i, ref := range p.spec.ValuesFrom {
		field := jsontree.Index("/spec/valuesFrom", i)
		text, ok, err := p.referencedText(ctx, field, ref)
		if err != nil {
			return nil, err
		}
		if !ok {
			continue
		}
		if err := yamlstream.CheckAliases(text); err != nil && ref.TargetPath == "" {
			p.Findings.Block(finding.InvalidValues, p.self.At(field), "The values are refused: %v.", err)
			continue
		}
		if ref.TargetPath != "" && ref.Literal {
			text = quoteLiteral(text)
		}
		// The comments of a Secret are as secret as its values, and may hold earlier ones.
		if ref.TargetPath == "" && ref.Kind != "Secret" {
			p.originals = append(p.originals, yamlstream.Original{Text: text})
		}
		texts.texts[field] = text
		refs = append(refs, fluxmeta.ValuesReference{Kind: "ConfigMap", Name: field, TargetPath: ref.TargetPath})
	}
	merged, err := fluxvalues.ChartValuesFromReferences(ctx, logr.Discard(), texts, "", inline, refs...)
	var failure *fluxvalues.ErrValuesReference
	if errors.As(err, &failure) {
		p.blockUnmergeable(failure)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if len(merged) > 0 {
		text, err := p.marshalValues(merged.AsMap())
		if err != nil {
			p.Findings.Block(finding.InvalidValues, p.self.At("/spec/values"), "The values cannot be written as YAML.")
		}
		p.valuesText = string(text)
	}
	p.Chart.Values = jsontree.Get[map[string]any](jsontree.Map(merged.AsMap(), numberAsFloat))
	return integerParameters(merged.AsMap(), ""), nil
}

func (p *Projection) marshalValues(values map[string]any) ([]byte, error) {
	if !p.settings.ValuesFiles {
		return yamlstream.Marshal(values)
	}
	for _, text := range p.self.Origin.Texts {
		p.originals = append(p.originals, yamlstream.Original{Text: text, Pointer: "/spec/values"})
	}
	return yamlstream.MarshalLike(values, p.originals)
}

// blockUnmergeable explains a failed merge in words of its own, since Flux's message quotes the value.
func (p *Projection) blockUnmergeable(failure *fluxvalues.ErrValuesReference) {
	at := p.self.At(failure.Name.Name)
	if errors.Is(failure.Reason, fluxvalues.ErrValuesDataRead) {
		p.Findings.Block(finding.InvalidValues, at, "The key does not hold a YAML map (%v). Mend it, or give a targetPath.",
			yamlstream.Chunk{Line: 1}.Explain(failure.Err))
		return
	}
	p.Findings.Block(finding.InvalidValues, at,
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
func (p *Projection) referencedText(
	ctx context.Context, field string, ref fluxmeta.ValuesReference,
) (text string, usable bool, err error) {
	at := p.self.At(field)
	if ref.Kind == "" || ref.Name == "" {
		p.Findings.Block(finding.InvalidInput, at, "The entry needs a kind and a name.")
		return "", false, nil
	}
	key := types.NamespacedName{Namespace: p.self.GetNamespace(), Name: ref.Name}
	holder, found, err := p.store.Find(ctx, ref.Kind, key)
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
		p.reportOptional(at, what, !found)
		return "", false, nil
	}

	refused := isSecret && !p.settings.AllowSecretValues
	if refused {
		p.Findings.Block(finding.SecretValues, at,
			"Values from Secret %s would become plain text in the Application. "+
				"Let the chart read an existing Secret, or allow plain text.", key)
	}
	switch {
	case pointer == "":
		p.Findings.Block(finding.MissingValues, at,
			"%s was not found. Add it to the input; if a Kustomize generator makes it, convert the whole repository.", what)
	case strings.Contains(text, fluxobject.SOPSMark):
		p.Findings.Block(finding.MissingValues, at, "%s is encrypted with SOPS. Convert a decrypted copy.", what)
	case unreadable != nil:
		p.Findings.Block(finding.InvalidValues, holder.At(pointer), "Kubernetes would refuse this object: %v.", unreadable)
	case !refused:
		usable = p.reader.Use(holder, pointer)
	}
	if !usable {
		return "", false, nil
	}
	p.reader.Confidential = p.reader.Confidential || isSecret
	p.reader.ReportVariables(holder, pointer, text)
	p.Findings.Inform(finding.Approximate, at, "The values are copied into the Application. Convert again when they change.")
	return text, true, nil
}

func (p *Projection) reportOptional(at report.Place, what string, isAbsent bool) {
	const message = "%s is optional and was not found, so its values are left out. " +
		"If the cluster has it, add it to the input."
	// What is optional is often made by another tool, so the cluster may well have what the input lacks.
	if isAbsent && p.store.OriginOf != nil && !p.self.Origin.Complete {
		p.Findings.Hold(finding.OptionalValues, at, message+" If not, add an empty one.", what)
		return
	}
	p.Findings.Warn(finding.OptionalValues, at, message, what)
}

// valuesClient hands Flux's merge the texts that were already read, each as a ConfigMap.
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

// quoteLiteral makes this version of Flux's merge take a text verbatim, as later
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
