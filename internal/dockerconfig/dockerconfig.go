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
		// The cause is left out, because it may quote a login.
		return auth.EmptyCredential, errors.New("the docker config is not valid")
	}
	names := []string{host}
	// Docker Hub goes by three names, and its login may be under any of them.
	if host == "docker.io" || host == "registry-1.docker.io" {
		names = append(names, "index.docker.io", "docker.io", "registry-1.docker.io")
	}
	for _, name := range names {
		login, err := store.Get(context.Background(), name)
		if err != nil || login != auth.EmptyCredential {
			return login, err
		}
	}
	return auth.EmptyCredential, nil
}
