package dockerconfig_test

import (
	"strings"
	"testing"

	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/argobridge/argobridge/internal/dockerconfig"
)

// FuzzLogin checks that no config gives credentials to a host that it does not name, and that an error quotes none.
func FuzzLogin(f *testing.F) {
	f.Add(`{"auths": {"https://a.example/team": {"username": "u", "password": "hunter2"}, "a.example": {"auth": "dTpw"}}}`)
	f.Add(`{"auths": {"a.example": {"auth": "hunter2"}}, "credHelpers": {"a.example": "cloud"}}`)
	f.Fuzz(func(t *testing.T, config string) {
		dockerconfig.Helper([]byte(config), "a.example/team/web")
		if _, err := dockerconfig.Login([]byte(config), "a.example/team/web"); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error quotes the config: %v", err)
		}
		login, _ := dockerconfig.Login([]byte(config), "unnamed.example/team/web")
		if login != auth.EmptyCredential && !strings.Contains(strings.ToLower(config), "unnamed") {
			t.Errorf("%s gives its credentials to another host", config)
		}
	})
}
