// Package dockerconfig finds a registry's login in a docker config.json.
package dockerconfig

import (
	"context"
	"errors"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
)

// Login returns the login for host, which is empty if the config has none. It runs no credential helper.
func Login(config []byte, host string) (auth.Credential, error) {
	store, err := credentials.NewMemoryStoreFromDockerConfig(config)
	if err != nil {
		return auth.EmptyCredential, errors.New("the docker config is not valid") // the cause may quote it
	}
	names := []string{host}
	if host == "docker.io" || host == "registry-1.docker.io" {
		names = append(names, "index.docker.io", "docker.io", "registry-1.docker.io")
	}
	for _, name := range names {
		if login, err := store.Get(context.Background(), name); err != nil || login != auth.EmptyCredential {
			return login, err
		}
	}
	return auth.EmptyCredential, nil
}
