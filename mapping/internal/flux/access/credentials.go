package access

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
)

// Credentials reads the keys of the Secrets of a Flux source.
func Credentials(data map[string][]byte) fetch.Credentials {
	firstOf := func(key, oldKey string) []byte {
		if value := data[key]; value != nil {
			return value
		}
		return data[oldKey]
	}
	return fetch.Credentials{
		Username:     string(data["username"]),
		Password:     string(data["password"]),
		BearerToken:  string(data["bearerToken"]),
		CA:           firstOf("ca.crt", "caFile"),
		ClientCert:   firstOf("tls.crt", "certFile"),
		ClientKey:    firstOf("tls.key", "keyFile"),
		SSHKey:       data["identity"],
		KnownHosts:   data["known_hosts"],
		DockerConfig: data[".dockerconfigjson"],
	}
}

// CompleteSubchart gives a subchart the credentials of the HelmRepository that has its URL, in the namespace of the chart's
// source, as Flux does. It returns the name of that repository if it needs any, and otherwise leaves the subchart as it is.
func CompleteSubchart(ctx context.Context, lookup render.LookupFunc, namespace string, subchart *fetch.Source) (private string, err error) {
	sources, err := lookup(ctx, render.Query{APIVersion: "source.toolkit.fluxcd.io/v1", Kind: "HelmRepository", Namespace: namespace})
	i := slices.IndexFunc(sources, func(source map[string]any) bool {
		return strings.EqualFold(strings.TrimRight(jsontree.Get[string](source, "spec", "url"), "/"), strings.TrimRight(subchart.URL, "/"))
	})
	if i < 0 {
		return "", err
	}

	data := map[string][]byte{}
	for _, field := range []string{"secretRef", "certSecretRef"} {
		name := jsontree.Get[string](sources[i], "spec", field, "name")
		if name == "" {
			continue
		}
		private = jsontree.Get[string](sources[i], "metadata", "name")
		secrets, err := lookup(ctx, render.Query{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: name})
		if err != nil {
			return private, err
		}
		for _, secret := range secrets {
			maps.Copy(data, fluxobject.Object{Unstructured: &unstructured.Unstructured{Object: secret}}.Values())
		}
	}
	if len(data) > 0 {
		subchart.Credentials = Credentials(data)
		subchart.Credentials.PassToOtherHosts = jsontree.Get[bool](sources[i], "spec", "passCredentials")
	}
	return private, nil
}
