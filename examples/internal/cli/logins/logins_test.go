package logins_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli/logins"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestFromDockerConfig(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the helper is a shell script")
	}
	dir := testkit.Folder(t, map[string]string{
		"config.json": `{"credHelpers": {"cloud.example": "cloud", "both.example": "cloud", "broken.example": "absent"},
			"auths": {"both.example": {"username": "old", "password": "old"}, "file.example": {"username": "u", "password": "p"}}}`,
		"docker-credential-cloud": "#!/bin/sh\nread -r host\necho \"{\\\"Username\\\": \\\"$host\\\", \\\"Secret\\\": \\\"s\\\"}\"",
	})
	testkit.Check(os.Chmod(filepath.Join(dir, "docker-credential-cloud"), 0o700))
	t.Setenv("PATH", dir)
	t.Setenv("DOCKER_CONFIG", dir)
	found := testkit.Must(logins.FromDockerConfig(""))
	for host, want := range map[string]fetch.Login{
		"cloud.example": {Username: "cloud.example", Password: "s"},
		"both.example":  {Username: "both.example", Password: "s"},
		"file.example":  {Username: "u", Password: "p"},
		"other.example": {},
	} {
		testkit.Equal(t, host, want, testkit.Must(found.FindLogin(t.Context(), host+"/charts/web")))
	}
	if _, err := found.FindLogin(t.Context(), "broken.example/web"); err == nil {
		t.Error("a helper that is not installed gives no error")
	}
}
