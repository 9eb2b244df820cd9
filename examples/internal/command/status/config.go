package status

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/mapping/objects"
	"github.com/argobridge/argobridge/tracking"
)

func configMapOf(settings map[string]string, marks tracking.Config) *unstructured.Unstructured {
	data := map[string]any{}
	for key, value := range settings {
		data[key] = value
	}
	data["application.resourceTrackingMethod"] = string(marks.Method)
	metadata := map[string]any{"name": "argocd-cm", "namespace": marks.Namespace}
	return &unstructured.Unstructured{Object: map[string]any{"kind": "ConfigMap", "metadata": metadata, "data": data}}
}

func readConfig(ctx context.Context, streams cli.Streams, name string) (map[string]string, tracking.Config, error) {
	if name == "" {
		return nil, tracking.Config{}, nil
	}
	set, err := objects.Read(ctx, []string{name}, objects.Options{Stdin: streams.In})
	if err != nil {
		return nil, tracking.Config{}, err
	}
	if len(set.Findings) > 0 {
		return nil, tracking.Config{}, fmt.Errorf("%s: %s", name, set.Findings[0].Message)
	}
	i := slices.IndexFunc(set.Objects, func(o *unstructured.Unstructured) bool {
		return o.GetKind() == "ConfigMap" && (len(set.Objects) == 1 || o.GetName() == "argocd-cm")
	})
	if i < 0 {
		return nil, tracking.Config{}, fmt.Errorf("%s does not hold the ConfigMap argocd-cm", name)
	}
	data := map[string]string{}
	fields, _ := set.Objects[i].Object["data"].(map[string]any)
	for key, value := range fields {
		if value != nil {
			data[key] = fmt.Sprint(value) // People leave true unquoted.
		}
	}
	marks, err := tracking.ConfigFrom(set.Objects[i].GetNamespace(), data)
	return data, marks, err
}
