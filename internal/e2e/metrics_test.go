//go:build e2e

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestMetricsNeedALoginByDefault(t *testing.T) {
	c := lab()
	c.apply(namespace("metrics"))
	c.kubectl("-n metrics create serviceaccount reader")
	c.kubectl("create clusterrole metrics-reader --verb get --non-resource-url /metrics")
	c.kubectl("create clusterrolebinding metrics-reader --clusterrole metrics-reader --serviceaccount metrics:reader")
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	testkit.Check(err)
	certDir := testkit.Write(t.TempDir(), map[string]string{"tls.crt": string(chain), "tls.key": string(key)})
	listener := testkit.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	_, err = c.run("", "argobridge", "controller", "run", "--kubeconfig", c.controller, "--health-probe-bind-address", listener.Addr().String())
	if err == nil || !strings.Contains(err.Error(), "give another address") {
		t.Errorf("with an address that is taken: %v", err)
	}
	testkit.Check(listener.Close())
	defer controller{Cmd: start(c.dir, nil, "argobridge", "controller", "run", "--kubeconfig", c.controller,
		"--watch-label-selector", "shard=metrics",
		"--health-probe-bind-address", "0", "--metrics-bind-address", listener.Addr().String(), "--cert-dir",
		certDir)}.kill()

	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(chain)
	client := http.Client{
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, ForceAttemptHTTP2: true},
	}
	for token, want := range map[string]int{
		"": http.StatusUnauthorized,
		c.kubectl("-n argobridge create token argobridge"): http.StatusForbidden,
		c.kubectl("-n metrics create token reader"):        http.StatusOK,
	} {
		testkit.Check(poll(func() error {
			request := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet,
				"https://"+listener.Addr().String()+"/metrics", nil))
			request.Header.Set("Authorization", "Bearer "+token)
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			testkit.Equal(t, "status and HTTP version", []int{want, 1}, []int{response.StatusCode, response.ProtoMajor})
			return response.Body.Close()
		}))
	}
}
