package fetch

import (
	"compress/gzip"
	"context"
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

const maxRedirects = 10

// newClient returns a client that retries on rate limits and server errors, and a function that releases it.
func newClient(credentials Credentials) (client *http.Client, release func(), err error) {
	config, err := tlsConfig(credentials)
	if err != nil {
		return nil, nil, err
	}
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: 15 * time.Second,
		ForceAttemptHTTP2:   true,
		// Some servers label an archive as gzip-encoded, and unpacking it would break its digest.
		DisableCompression: true,
	}
	client = &http.Client{Transport: retry.NewTransport(transport), CheckRedirect: checkRedirect}
	return client, transport.CloseIdleConnections, nil
}

func tlsConfig(credentials Credentials) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(credentials.CA) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM(credentials.CA) {
			return nil, errors.New("the CA holds no PEM certificate")
		}
		config.RootCAs = roots
	}
	if len(credentials.ClientCert) > 0 || len(credentials.ClientKey) > 0 {
		pair, err := tls.X509KeyPair(credentials.ClientCert, credentials.ClientKey)
		if err != nil {
			return nil, fmt.Errorf("client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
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

// remoteFile is a file to download from a Helm repository.
type remoteFile struct {
	url      *url.URL
	maxBytes int64
	// sendLogin is set if the file's host may see the user name and the password.
	sendLogin bool
	// allowGzip lets the server compress the file on its way.
	allowGzip bool
}

func download(ctx context.Context, file remoteFile, credentials Credentials) ([]byte, error) {
	client, release, err := newClient(credentials)
	if err != nil {
		return nil, err
	}
	defer release()
	// The body is nil because the transport does not retry a request that has http.NoBody.
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, file.url.String(), nil)
	if err != nil {
		return nil, errors.New("the URL is not valid")
	}
	if file.sendLogin && credentials.hasLogin() {
		request.SetBasicAuth(credentials.Username, credentials.Password)
	}
	if file.allowGzip {
		request.Header.Set("Accept-Encoding", "gzip")
	}

	response, err := client.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason := reasonOfStatus(response.StatusCode)
		return nil, errorf(reason, "%s answered %s", response.Request.URL.Host, response.Status)
	}
	var body io.Reader = response.Body
	if file.allowGzip && response.Header.Get("Content-Encoding") == "gzip" {
		body, err = gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
	}
	return readAtMost(body, response.ContentLength, file.maxBytes)
}

// withoutURL takes the URL out of a client's error, because its query may hold a signature.
func withoutURL(err error) error {
	var urlErr *url.Error
	if errors.As(err, &urlErr) {
		return urlErr.Err
	}
	return err
}
