package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	orasregistry "oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/argobridge/argobridge/internal/dockerconfig"
)

// Login opens an OCI registry: with a user name and a password, or with one of the tokens.
type Login struct {
	Username, Password string
	// RefreshToken is what docker calls the identity token, and AccessToken what it calls the registry token.
	RefreshToken, AccessToken string
}

// String hides the credentials from logs.
func (Login) String() string { return "[login]" }

// GoString hides it from the %#v verb.
func (l Login) GoString() string { return l.String() }

// LoginFinder finds the credentials for OCI registries.
type LoginFinder interface {
	// FindLogin takes a repository such as "registry.example.com/charts/web". It returns the zero Login if it has none.
	FindLogin(ctx context.Context, repository string) (Login, error)
}

// LoginFunc is a function that serves as a [LoginFinder].
type LoginFunc func(ctx context.Context, repository string) (Login, error)

// FindLogin calls the function.
func (f LoginFunc) FindLogin(ctx context.Context, repository string) (Login, error) {
	return f(ctx, repository)
}

// registryLogin answers one repository's challenges.
type registryLogin struct {
	host, repository string
	given            auth.Credential
	callers          LoginFinder
	// failure is why the caller had no credentials. Many registries need none, so it is no error by itself.
	failure error
}

// loginFor prefers credentials that were given directly, then those from the docker config, and then the caller's.
// The input can ask for plain HTTP, so by default the caller's own are not used with that.
func (f *Fetcher) loginFor(source Source, reference orasregistry.Reference) (*registryLogin, error) {
	given := source.Credentials
	login := &registryLogin{
		host:       reference.Host(),
		repository: reference.Registry + "/" + reference.Repository,
		given:      auth.Credential{Username: given.Username, Password: given.Password},
	}
	switch {
	case source.Anonymous || f.opts.RegistryLogins == nil:
	case source.PlainHTTP && !f.opts.LoginsOverPlainHTTP:
		login.failure = errors.New("those of your docker config are sent only over TLS")
	default:
		login.callers = f.opts.RegistryLogins
	}
	var err error
	if !given.hasLogin() && len(given.DockerConfig) > 0 {
		login.given, err = dockerconfig.Login(given.DockerConfig, login.repository)
	}
	return login, err
}

func (l *registryLogin) credential(ctx context.Context, host string) (auth.Credential, error) {
	if host != l.host {
		return auth.EmptyCredential, nil
	}
	if l.given != auth.EmptyCredential || l.callers == nil {
		return l.given, nil
	}
	var login Login
	if login, l.failure = l.callers.FindLogin(ctx, l.repository); l.failure == nil {
		l.given = auth.Credential(login)
	}
	return l.given, nil
}

// explain adds to a refusal why there were no credentials.
func (l *registryLogin) explain(err error) error {
	if l.failure == nil || !errors.Is(err, ErrUnauthorized) {
		return err
	}
	return fmt.Errorf("%w; getting credentials has failed: %w", err, l.failure)
}

// tlsOnlyTransport keeps a registry with TLS from sending its credentials on to a token service without.
type tlsOnlyTransport struct{ next http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (t tlsOnlyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// A token service gets the credentials in this header, or in the body of a POST.
	hasCredentials := request.Header.Get("Authorization") != "" || request.Method == http.MethodPost
	if hasCredentials && request.URL.Scheme != "https" {
		return nil, errorf(ErrUnauthorized, "the registry asks for credentials to go to %s without TLS", request.URL.Host)
	}
	return t.next.RoundTrip(request)
}
