package dockerconfig

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
)

// errInvalid leaves the cause out, because that may quote credentials.
var errInvalid = errors.New("the docker config is not valid")

type config struct {
	Auths       map[string]json.RawMessage `json:"auths"`
	CredHelpers map[string]string          `json:"credHelpers"`
	CredsStore  string                     `json:"credsStore"`
}

// Login returns the credentials for a repository, such as "registry.example.com/team/web". Among those of its host, the one
// with the longest matching path wins. It is empty if the config has none. No credential helper is run.
func Login(data []byte, repository string) (auth.Credential, error) {
	var c config
	if json.Unmarshal(data, &c) != nil {
		return auth.EmptyCredential, errInvalid
	}
	keys := slices.Sorted(maps.Keys(c.Auths))
	keys = slices.DeleteFunc(keys, func(key string) bool { return hostOf(key) != hostOf(repository) })
	slices.SortStableFunc(keys, func(a, b string) int { return fit(b, repository) - fit(a, repository) })
	for _, key := range keys {
		if login, err := decode(c.Auths[key]); err != nil || login != auth.EmptyCredential {
			return login, err
		}
	}
	return auth.EmptyCredential, nil
}

// Helper returns the name of the credential helper that a config gives for a repository's host, or "".
func Helper(data []byte, repository string) (name, server string) {
	var c config
	_ = json.Unmarshal(data, &c) // Login reports a config that is not valid.
	server = credentials.ServerAddressFromRegistry(hostOf(repository))
	if name := c.CredHelpers[server]; name != "" {
		return name, server
	}
	return c.CredsStore, server
}

// decode reads one entry. The library would keep only one entry for each host, so it gets them one at a time.
func decode(entry json.RawMessage) (auth.Credential, error) {
	store, err := credentials.NewMemoryStoreFromDockerConfig([]byte(`{"auths": {"host": ` + string(entry) + `}}`))
	if err != nil {
		return auth.EmptyCredential, errInvalid
	}
	return store.Get(context.Background(), "host")
}

func split(address string) (host, path string) {
	address = strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://")
	host, path, _ = strings.Cut(strings.TrimRight(address, "/"), "/")
	return host, path
}

func hostOf(address string) string {
	host, _ := split(address)
	// Docker Hub goes by three names, and its credentials may be under any of them.
	if host == "index.docker.io" || host == "registry-1.docker.io" {
		return "docker.io"
	}
	return host
}

// fit is the length of a key's path if the repository is under it. A key for another path
// is the last resort, since Helm and docker look only at the host.
func fit(key, repository string) int {
	_, prefix := split(key)
	_, path := split(repository)
	switch {
	case prefix == "" || prefix == "v1" || prefix == "v2":
		return 0
	case strings.HasPrefix(path+"/", prefix+"/"):
		return len(prefix)
	}
	return -1
}
