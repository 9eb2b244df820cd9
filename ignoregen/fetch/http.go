package fetch

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"
)

const (
	maxArchiveBytes = 100 << 20
	maxIndexBytes   = 200 << 20
	maxRedirects    = 10
)

// newClient returns a client that retries on rate limits and server errors, and a function that releases it.
func newClient(credentials Credentials) (*http.Client, func(), error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(credentials.CA) > 0 {
		var err error
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(credentials.CA) {
			return nil, nil, errors.New("the CA holds no PEM certificate")
		}
	}
	if len(credentials.ClientCert)+len(credentials.ClientKey) > 0 {
		pair, err := tls.X509KeyPair(credentials.ClientCert, credentials.ClientKey)
		if err != nil {
			return nil, nil, fmt.Errorf("client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true,
		TLSHandshakeTimeout: 15 * time.Second,
		// Some servers label an archive gzip-encoded; unpacking it would break its digest.
		DisableCompression: true,
	}
	return &http.Client{Transport: retry.NewTransport(transport), CheckRedirect: checkRedirect}, transport.CloseIdleConnections, nil
}

// checkRedirect is stricter than net/http, which lets credentials follow to another port or a subdomain.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return errorf(ErrLimit, "more than %d redirects", maxRedirects)
	}
	if !sameOrigin(next.URL, via[0].URL) {
		next.Header.Del("Authorization")
	}
	return nil
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

// readAtMost refuses more than limit bytes. The expected size, if it is known, saves copying.
func readAtMost(r io.Reader, expected, limit int64) ([]byte, error) {
	var data bytes.Buffer
	var err error
	if expected <= limit {
		data.Grow(int(max(expected, 0)) + bytes.MinRead)
		_, err = data.ReadFrom(io.LimitReader(r, limit+1))
	}
	if max(expected, int64(data.Len())) > limit {
		return nil, tooLarge("it", limit)
	}
	return data.Bytes(), err
}

func digestOf(data []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}

// checkDigest accepts an empty want, and one without its "sha256:".
func checkDigest(got, want string) error {
	if want != "" && !strings.EqualFold(strings.TrimPrefix(got, "sha256:"), strings.TrimPrefix(want, "sha256:")) {
		return fmt.Errorf("the digest is %s, not %s", got, want)
	}
	return nil
}
