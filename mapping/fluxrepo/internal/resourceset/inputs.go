package resourceset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/adler32"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// maxInputs is the operator's own limit on permutations.
const maxInputs = 10_000

// input fills in the templates once.
type input = map[string]any

// supply is the inputs that one object gives: the set itself, or a provider.
type supply struct {
	name   string
	inputs []input
}

type inputSpec struct {
	Inputs     []input `json:"inputs"`
	InputsFrom []struct {
		Name     string                `json:"name"`
		Selector *metav1.LabelSelector `json:"selector"`
	} `json:"inputsFrom"`
	InputStrategy struct {
		Name                  string `json:"name"`
		IncludeEmptyProviders bool   `json:"includeEmptyProviders"`
	} `json:"inputStrategy"`
}

// decodeJSON gives numbers as floats, which is how the operator's templates get them.
func decodeJSON(value, into any) error {
	if json.Unmarshal([]byte(jsontree.Canonical(value)), into) != nil {
		return errors.New("its inputs have the wrong form")
	}
	return nil
}

func inputsOf(set *unstructured.Unstructured, known []*unstructured.Unstructured) ([]input, error) {
	var spec inputSpec
	if err := decodeJSON(set.Object["spec"], &spec); err != nil {
		return nil, err
	}
	if len(spec.Inputs)+len(spec.InputsFrom) == 0 {
		return []input{nil}, nil
	}
	providers, err := spec.choose(set.GetNamespace(), known)
	if err != nil {
		return nil, err
	}
	supplies := []supply{supplyOf(set, spec.Inputs)}
	for _, provider := range providers {
		inputs, err := exportedBy(provider)
		if err != nil {
			return nil, err
		}
		supplies = append(supplies, supplyOf(provider, inputs))
	}
	if spec.InputStrategy.Name == "Permute" {
		return permute(supplies, spec.InputStrategy.IncludeEmptyProviders)
	}
	var all []input
	for _, s := range supplies {
		all = append(all, s.inputs...)
	}
	return all, nil
}

// choose returns the providers that the spec names or selects, each once, in the order of their names.
func (spec inputSpec) choose(namespace string, known []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	chosen := map[string]*unstructured.Unstructured{}
	for i, ref := range spec.InputsFrom {
		selector, err := metav1.LabelSelectorAsSelector(ref.Selector)
		if err != nil {
			return nil, fmt.Errorf("/spec/inputsFrom/%d: %w", i, err)
		}
		found := false
		for _, provider := range known {
			fits := provider.GetName() == ref.Name || selector.Matches(labels.Set(provider.GetLabels()))
			if fits && provider.GetNamespace() == namespace {
				chosen[provider.GetName()], found = provider, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no ResourceSetInputProvider in the input fits /spec/inputsFrom/%d", i)
		}
	}
	return slices.SortedFunc(maps.Values(chosen), func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(a.GetName(), b.GetName())
	}), nil
}

// exportedBy returns a provider's inputs. One from a cluster has them in its status. A static
// one from a file lacks the key id, which comes from its UID, so a template that reads that key fails.
func exportedBy(provider *unstructured.Unstructured) ([]input, error) {
	exported := jsontree.Get[any](provider.Object, "status", "exportedInputs")
	if exported == nil && jsontree.Get[string](provider.Object, "spec", "type") == "Static" {
		exported = []any{jsontree.Get[any](provider.Object, "spec", "defaultValues")}
	}
	if exported == nil {
		return nil, fmt.Errorf("only the cluster knows the inputs of ResourceSetInputProvider %s", provider.GetName())
	}
	var inputs []input
	err := decodeJSON(exported, &inputs)
	return inputs, err
}

func supplyOf(object *unstructured.Unstructured, inputs []input) supply {
	s := supply{name: object.GetName()}
	for _, given := range inputs {
		withProvider := input{}
		maps.Copy(withProvider, given)
		withProvider["provider"] = map[string]any{
			"apiVersion": object.GetAPIVersion(), "kind": object.GetKind(),
			"name": object.GetName(), "namespace": object.GetNamespace(),
		}
		s.inputs = append(s.inputs, withProvider)
	}
	return s
}

var notInKey = regexp.MustCompile(`[^a-z0-9]+`)

// permute returns an input for each way to take one from every supply. It has each under the supply's name.
func permute(supplies []supply, includeEmpty bool) ([]input, error) {
	type choice struct {
		input input
		path  []string
	}
	choices := []choice{{input: input{}}}
	for _, s := range supplies {
		if len(s.inputs) == 0 && !includeEmpty {
			continue
		}
		if len(choices)*len(s.inputs) > maxInputs {
			return nil, fmt.Errorf("it has more than %d permutations", maxInputs)
		}
		key := strings.Trim(notInKey.ReplaceAllString(strings.ToLower(s.name), "_"), "_")
		var longer []choice
		for _, c := range choices {
			for i, taken := range s.inputs {
				next := choice{maps.Clone(c.input), append(slices.Clone(c.path), fmt.Sprintf("%s=%d", key, i))}
				next.input[key] = taken
				longer = append(longer, next)
			}
		}
		choices = longer
	}
	var inputs []input
	for _, c := range choices {
		if len(c.path) > 0 {
			c.input["id"] = fmt.Sprint(adler32.Checksum([]byte(strings.Join(c.path, "/"))))
			inputs = append(inputs, c.input)
		}
	}
	return inputs, nil
}
