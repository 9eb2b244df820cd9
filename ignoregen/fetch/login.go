package fetch

import (
	"context"
	"errors"
	"fmt"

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

// String hides the login from logs.
func (Login) String() string { return "[login]" }

// GoString hides it from the %#v verb.
func (l Login) GoString() string { return l.String() }

// LoginFinder finds the logins for OCI registries.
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
	// failure is why the caller had no login. Many registries need none, so it is no error by itself.
	failure error
}

// loginFor prefers a login that was given directly, then one from the docker config, and then the caller's.
func (f *Fetcher) loginFor(given Credentials, reference orasregistry.Reference) (*registryLogin, error) {
	login := &registryLogin{
		host:       reference.Host(),
		repository: reference.Registry + "/" + reference.Repository,
		given:      auth.Credential{Username: given.Username, Password: given.Password},
		callers:    f.opts.RegistryLogins,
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

// explain adds to a refusal why there was no login.
func (l *registryLogin) explain(err error) error {
	if l.failure == nil || !errors.Is(err, ErrUnauthorized) {
		return err
	}
	return fmt.Errorf("%w; getting a login has failed: %w", err, l.failure)
}
