// Package logins gives a program the registry credentials of its user.
package logins

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/dockerconfig"
)

// FromDockerConfig returns the credentials of the named docker config or, given none, of the user's own if there is one.
// It runs the credential helpers that the file names, so it must never be a tenant's.
func FromDockerConfig(name string) (fetch.LoginFinder, error) {
	config, err := readDockerConfig(name)
	if err != nil || len(config) == 0 {
		return nil, err
	}
	return fetch.LoginFunc(func(ctx context.Context, repository string) (fetch.Login, error) {
		var helperErr error
		if helper, server := dockerconfig.Helper(config, repository); helper != "" {
			login, err := credentials.NewNativeStore(helper).Get(ctx, server)
			if err != nil {
				helperErr = fmt.Errorf("docker-credential-%s: %w", helper, err)
			} else if login != auth.EmptyCredential {
				return fetch.Login(login), nil
			}
		}
		login, err := dockerconfig.Login(config, repository)
		if login == auth.EmptyCredential {
			return fetch.Login{}, errors.Join(helperErr, err)
		}
		return fetch.Login(login), nil
	}), nil
}

func readDockerConfig(name string) ([]byte, error) {
	if name != "" {
		return os.ReadFile(name)
	}
	dir := os.Getenv("DOCKER_CONFIG")
	if home, err := os.UserHomeDir(); dir == "" && err == nil {
		dir = filepath.Join(home, ".docker")
	}
	data, err := os.ReadFile(filepath.Join(dir, "config.json"))
	if dir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
