package bridge

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
)

// subchartLogins finds logins for the subcharts of one chart in Git. As in Flux, a subchart
// gets that of the HelmRepository which has its URL, in the namespace of the chart's source.
type subchartLogins struct {
	objects   *sharedObjects
	namespace string
	// private has the names of the HelmRepositories that were used, and that need a login.
	private []string
}

func (s *sharedObjects) subchartLogins(release *mapping.Release) *subchartLogins {
	return &subchartLogins{objects: s, namespace: release.Chart.SourceNamespace}
}

// complete leaves a subchart as it is if no HelmRepository has a login for its URL.
func (l *subchartLogins) complete(ctx context.Context, subchart *fetch.Source) error {
	if l.objects == nil || l.namespace == "" {
		return nil
	}
	query := render.Query{APIVersion: "source.toolkit.fluxcd.io/v1", Kind: "HelmRepository", Namespace: l.namespace}
	sources, err := l.objects.lookup(ctx, query)
	i := slices.IndexFunc(sources, func(source map[string]any) bool {
		return repository.Normalize(jsontree.Get[string](source, "spec", "url")) == repository.Normalize(subchart.URL)
	})
	if i < 0 {
		return err
	}
	data := map[string][]byte{}
	for _, field := range []string{"secretRef", "certSecretRef"} {
		name := jsontree.Get[string](sources[i], "spec", field, "name")
		if name == "" {
			continue
		}
		l.private = append(l.private, jsontree.Get[string](sources[i], "metadata", "name"))
		secrets, err := l.objects.lookup(ctx, render.Query{APIVersion: "v1", Kind: "Secret", Namespace: l.namespace, Name: name})
		if err != nil {
			return err
		}
		for _, secret := range secrets {
			maps.Copy(data, fluxobject.Object{Unstructured: &unstructured.Unstructured{Object: secret}}.Values())
		}
	}
	if len(data) > 0 {
		subchart.Credentials = fluxCredentials(data)
		subchart.Credentials.PassToOtherHosts = jsontree.Get[bool](sources[i], "spec", "passCredentials")
	}
	return nil
}

// findings say which logins Argo CD needs beside that of the chart's own source.
func (l *subchartLogins) findings(release *mapping.Release) report.List {
	var findings report.List
	for _, name := range slices.Compact(slices.Sorted(slices.Values(l.private))) {
		findings.Warn(finding.RepositoryCredentials, placeOf(release),
			"A subchart comes from HelmRepository %s/%s, which needs a login. "+
				"Give Argo CD a repository Secret for its URL, unless it has one.", l.namespace, name)
	}
	return findings
}

// fluxCredentials reads the keys of the Secrets of a Flux source.
func fluxCredentials(data map[string][]byte) fetch.Credentials {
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
