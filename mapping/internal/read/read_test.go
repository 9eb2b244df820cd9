package read_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

var (
	configMap = schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
	unserved  = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
)

// newCluster serves the ConfigMap shop/settings and the namespace empty, and forbids the namespace closed.
func newCluster(t *testing.T) client.Reader {
	t.Helper()
	const settings = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "shop", "name": "settings"}}`
	const list = `{"apiVersion": "v1", "kind": "ConfigMapList", "items": [%s]}`
	routes := http.NewServeMux()
	for path, body := range map[string]string{
		"shop/configmaps/settings": settings,
		"shop/configmaps":          fmt.Sprintf(list, settings),
		"empty/configmaps":         fmt.Sprintf(list, ""),
	} {
		routes.HandleFunc("/api/v1/namespaces/"+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, body)
		})
	}
	routes.HandleFunc("/api/v1/namespaces/closed/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no entry", http.StatusForbidden)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	kinds := meta.NewDefaultRESTMapper(nil)
	kinds.Add(configMap, meta.RESTScopeNamespace)
	return testkit.Must(client.New(&rest.Config{Host: server.URL}, client.Options{Mapper: kinds}))
}

type outcome struct {
	IsNil bool
	Names []string
	Error string
}

func messageOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestOnlyAnAbsentObjectIsNoError(t *testing.T) {
	cluster := newCluster(t)
	for name, c := range map[string]struct {
		kind      schema.GroupVersionKind
		namespace string
		want      outcome
	}{
		"an object that exists":     {configMap, "shop", outcome{Names: []string{"settings"}}},
		"an object that does not":   {configMap, "empty", outcome{IsNil: true}},
		"a kind that is not served": {unserved, "shop", outcome{IsNil: true}},
		"a refusal":                 {configMap, "closed", outcome{IsNil: true, Error: "reading ConfigMap closed/settings: no entry (get configmaps settings)"}},
	} {
		object, err := read.One(t.Context(), cluster, c.kind, client.ObjectKey{Namespace: c.namespace, Name: "settings"})
		got := outcome{IsNil: object == nil, Error: messageOf(err)}
		if object != nil {
			got.Names = []string{object.GetName()}
		}
		testkit.Equal(t, name, c.want, got)
	}
}

// A chart's `lookup` gets an empty list of items for the one, and nothing at all for the other.
func TestAKindWithoutObjectsDiffersFromOneThatIsNotServed(t *testing.T) {
	cluster := newCluster(t)
	for name, c := range map[string]struct {
		kind      schema.GroupVersionKind
		namespace string
		want      outcome
	}{
		"a kind with objects":       {configMap, "shop", outcome{Names: []string{"settings"}}},
		"a kind without objects":    {configMap, "empty", outcome{IsNil: false}},
		"a kind that is not served": {unserved, "shop", outcome{IsNil: true}},
		"a refusal":                 {configMap, "closed", outcome{IsNil: true, Error: "listing the objects of kind ConfigMap: no entry (get configmaps)"}},
	} {
		objects, err := read.All(t.Context(), cluster, c.kind, client.InNamespace(c.namespace))
		got := outcome{IsNil: objects == nil, Error: messageOf(err)}
		for _, object := range objects {
			got.Names = append(got.Names, object.GetName())
		}
		testkit.Equal(t, name, c.want, got)
	}
}
