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

	"oras.land/oras-go/v2/registry/remote/retry"
)

const maxRedirects = 10

// newClient returns a client that retries on rate limits and server errors, and a function that releases it.
func (f *Fetcher) newClient(credentials Credentials) (client *http.Client, release func(), err error) {
	config, err := tlsConfig(credentials)
	if err != nil {
		return nil, nil, err
	}
	transport := &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		TLSClientConfig:   config,
		ForceAttemptHTTP2: true,
		// Some servers label an archive as gzip-encoded, and unpacking it would break its digest.
		DisableCompression: true,
	}
	retrying := &retry.Transport{
		Base:   stallTransport{next: transport, limit: f.opts.StallTimeout},
		Policy: func() retry.Policy { return retryPolicy{} },
	}
	client = &http.Client{Transport: retrying, CheckRedirect: checkRedirect}
	return client, transport.CloseIdleConnections, nil
}

func tlsConfig(credentials Credentials) (*tls.Config, error) {
	//nolint:gosec // Only a source that asks for it goes unverified.
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: credentials.SkipTLSVerify}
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

// download passes a file's content to read, which gets an error once that is past the file's limit.
func (f *Fetcher) download(
	ctx context.Context, file remoteFile, credentials Credentials, read func(io.Reader) error,
) error {
	client, release, err := f.newClient(credentials)
	if err != nil {
		return err
	}
	defer release()
	// The body is nil because the transport does not retry a request that has http.NoBody.
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, file.url.String(), nil)
	if err != nil {
		return errors.New("the URL is not valid")
	}
	if file.sendLogin && credentials.hasLogin() {
		request.SetBasicAuth(credentials.Username, credentials.Password)
	}
	if file.allowGzip {
		request.Header.Set("Accept-Encoding", "gzip")
	}

	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason := reasonOfStatus(response.StatusCode)
		return errorf(reason, "%s answered %s", response.Request.URL.Host, response.Status)
	}
	if response.ContentLength > file.maxBytes {
		return tooLarge("it", file.maxBytes)
	}
	body := response.Body
	if file.allowGzip && response.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return err
		}
	}
	err = read(http.MaxBytesReader(nil, body, file.maxBytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		return tooLarge("it", file.maxBytes)
	}
	return err
}

// withoutURL takes the URL out of a client's error, since the message names the source already.
func withoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}
