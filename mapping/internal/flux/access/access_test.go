package access

import (
	"testing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestASubchartGetsOnlyTheCredentialsOfItsOwnRepository(t *testing.T) {
	repository := func(namespace, name, spec string) map[string]any {
		return testkit.Object("apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, " +
			"metadata: {namespace: " + namespace + ", name: " + name + "}, spec: {" + spec + "}").Object
	}
	lookup := render.LookupIn([]map[string]any{
		repository("shop", "open", "url: 'https://open.example.com'"),
		repository("shop", "closed", "url: 'https://closed.example.com/', secretRef: {name: login}, certSecretRef: {name: ca}"),
		repository("shop", "passing", "url: 'https://passing.example.com', secretRef: {name: login}, passCredentials: true"),
		repository("shop", "lacking", "url: 'https://lacking.example.com', secretRef: {name: absent}"),
		repository("other", "foreign", "url: 'https://foreign.example.com', secretRef: {name: login}"),
		testkit.Object("apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: login}, stringData: {username: u, password: p}").Object,
		testkit.Object("apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: ca}, stringData: {caFile: pem}").Object,
	})
	for url, want := range map[string]struct {
		private     string
		credentials fetch.Credentials
	}{
		"https://open.example.com":       {},
		"https://foreign.example.com":    {},
		"https://closed.example.com/sub": {},
		"https://CLOSED.example.com":     {"closed", fetch.Credentials{Username: "u", Password: "p", CA: []byte("pem")}},
		"https://passing.example.com":    {"passing", fetch.Credentials{Username: "u", Password: "p", PassToOtherHosts: true}},
		"https://lacking.example.com":    {private: "lacking"},
	} {
		subchart := fetch.Source{URL: url}
		testkit.Equal(t, url, want.private, testkit.Must(CompleteSubchart(t.Context(), lookup, "shop", &subchart)))
		testkit.Equal(t, url, want.credentials, subchart.Credentials)
	}
}
