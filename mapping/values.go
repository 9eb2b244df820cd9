package mapping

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

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
)

// mergeValues sets the chart's values, and returns the parameters that they need.
func (r *Release) mergeValues(ctx context.Context) ([]argov1.HelmParameter, error) {
	raw := jsontree.Get[any](r.self.Object, "spec", "values")
	// Flux reads inline integers as floats. As json.Number they keep their digits,
	// and stand apart from the true integers that a targetPath yields.
	inline, isMap := jsontree.Map(raw, func(scalar any) any {
		if integer, ok := scalar.(int64); ok {
			return json.Number(strconv.FormatInt(integer, 10))
		}
		return scalar
	}).(map[string]any)
	if !isMap && raw != nil {
		r.block(finding.InvalidValues, r.self, "/spec/values", "The values are not a map. Remove the | or > after `values:`.")
	}
	texts := valuesClient{texts: map[string]string{}}
	var refs []fluxmeta.ValuesReference
	for i, ref := range r.spec.ValuesFrom {
		field := jsontree.Index("/spec/valuesFrom", i)
		text, ok, err := r.referencedText(ctx, field, ref)
		if err != nil {
			return nil, err
		}
		if !ok {
			continue
		}
		if ref.TargetPath != "" && jsontree.Get[bool](r.self.Object, jsontree.Split(field+"/literal")...) {
			text = quoteLiteral(text)
		}
		texts.texts[field] = text
		refs = append(refs, fluxmeta.ValuesReference{Kind: "ConfigMap", Name: field, TargetPath: ref.TargetPath})
	}
	merged, err := fluxvalues.ChartValuesFromReferences(ctx, logr.Discard(), texts, "", inline, refs...)
	if failure := (*fluxvalues.ErrValuesReference)(nil); errors.As(err, &failure) {
		// Flux's own message quotes the value.
		if errors.Is(failure.Reason, fluxvalues.ErrValuesDataRead) {
			r.block(finding.InvalidValues, r.self, failure.Name.Name, "The key does not hold a YAML map (%v). Mend it, or give a targetPath.",
				yamlstream.Chunk{Line: 1}.Explain(failure.Err))
		} else {
			r.block(finding.InvalidValues, r.self, failure.Name.Name,
				"The value cannot be set at its targetPath, which reads it as `--set` does. Check the path, and escape commas or set literal.")
		}
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if len(merged) > 0 {
		text, err := yamlstream.Marshal(merged.AsMap())
		if r.valuesText = string(text); err != nil {
			r.block(finding.InvalidValues, r.self, "/spec/values", "The values cannot be written as YAML.")
		}
	}
	r.Chart.Values = jsontree.Get[map[string]any](jsontree.Map(merged.AsMap(), numberAsFloat))
	return integerParameters(merged.AsMap(), ""), nil
}

func numberAsFloat(scalar any) any {
	if number, ok := scalar.(json.Number); ok {
		float, _ := number.Float64() // it was an int64
		return float
	}
	return scalar
}

// referencedText returns the text behind a valuesFrom entry, or reports why there is none.
func (r *Release) referencedText(ctx context.Context, field string, ref fluxmeta.ValuesReference) (text string, ok bool, err error) {
	if ref.Kind == "" || ref.Name == "" {
		r.block(finding.InvalidInput, r.self, field, "The entry needs a kind and a name.")
		return "", false, nil
	}
	key := types.NamespacedName{Namespace: r.Namespace, Name: ref.Name}
	in, found, err := r.get(ctx, ref.Kind, key)
	if err != nil {
		return "", false, err
	}
	what, pointer := ref.Kind+" "+key.String(), ""
	var unreadable error
	if found {
		text, pointer, unreadable = dataKey(in, ref.GetValuesKey())
		what = "Key " + strconv.Quote(ref.GetValuesKey()) + " of " + what
	}
	if pointer == "" && ref.Optional {
		const message = "%s is optional and was not found, so its values are left out. If the cluster has it, add it to the input."
		if _, fromFiles := r.objects.(OriginGetter); fromFiles && !found && ref.Kind == "Secret" {
			// Repositories and exports seldom hold the Secrets that the cluster has.
			r.hold(finding.OptionalValues, r.self, field, message+" If not, add an empty one.", what)
		} else {
			r.report(finding.OptionalValues, finding.Warning, r.self, field, message, what)
		}
		return "", false, nil
	}
	refused := ref.Kind == "Secret" && !r.settings.AllowSecretValues
	if refused {
		r.block(finding.SecretValues, r.self, field,
			"Values from Secret %s would become plain text in the Application. Let the chart read an existing Secret, "+
				"or accept that with --allow-secret-values.", key)
	}
	switch {
	case pointer == "":
		r.block(finding.MissingValues, r.self, field,
			"%s was not found. Add it to the input; if a Kustomize generator makes it, convert the repository with --entry.", what)
	case strings.Contains(text, sopsMark):
		r.block(finding.MissingValues, r.self, field, "%s is encrypted with SOPS. Convert a decrypted copy.", what)
	case unreadable != nil:
		r.block(finding.InvalidValues, in, pointer, "Kubernetes would refuse this object: %v.", unreadable)
	case !refused && r.adoptOrigin(in, pointer):
		r.Chart.Confidential = r.Chart.Confidential || ref.Kind == "Secret"
		r.reportVariables(in, pointer, text)
		r.report(finding.Approximate, finding.Info, r.self, field, "The values are copied into the Application. Convert again when they change.")
		return text, true, nil
	}
	return "", false, nil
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
