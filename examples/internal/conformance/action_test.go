package conformance

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func needPrograms(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			t.Skip("it needs " + name)
		}
	}
}

// runScript returns the output of one of the action's scripts, and whether it has succeeded.
func runScript(t *testing.T, name, dir string, env ...string) (string, bool) {
	t.Helper()
	command := exec.CommandContext(t.Context(), testkit.Must(filepath.Abs("../../../action/"+name)))
	command.Dir, command.Env = dir, append(os.Environ(), append(env, "XDG_CACHE_HOME="+t.TempDir())...)
	output, err := command.CombinedOutput()
	return string(output), err == nil
}

func TestActionInstallsOnlyAReleaseWithTheRightChecksum(t *testing.T) {
	needPrograms(t, "bash", "curl", "openssl", "tar", "awk")
	const program, name = "#!/bin/sh\necho released\n", "argobridge_3.0.0_linux_amd64.tar.gz"
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	testkit.Check(files.WriteHeader(&tar.Header{Name: "argobridge", Mode: 0o755, Size: int64(len(program))}))
	testkit.Must(files.Write([]byte(program)))
	testkit.Check(errors.Join(files.Close(), zipped.Close()))
	right, wrong := fmt.Sprintf("%x", sha256.Sum256(archive.Bytes())), strings.Repeat("0", 64)

	for title, test := range map[string]struct {
		version, checksums, pinned string
		wantError                  string
	}{
		"as listed":                {version: "v3.0.0", checksums: wrong + "  other\n" + right + "  " + name},
		"as pinned":                {version: "3.0.0", pinned: right},
		"another than listed":      {version: "v3.0.0", checksums: wrong + "  " + name, wantError: "checksum"},
		"another than pinned":      {version: "v3.0.0", checksums: right + "  " + name, pinned: wrong, wantError: "checksum"},
		"not listed":               {version: "v3.0.0", checksums: right + "  other", wantError: "checksum"},
		"a release that is absent": {version: "v9.0.0", wantError: "has no argobridge_9.0.0"},
		"a path for a version":     {version: "../v3.0.0", wantError: "has to name a release"},
	} {
		release := testkit.Folder(t, map[string]string{"v3.0.0/" + name: archive.String(), "v3.0.0/checksums.txt": test.checksums})
		server, job := httptest.NewServer(http.FileServer(http.Dir(release))), testkit.Folder(t, map[string]string{"path": ""})
		output, isInstalled := runScript(t, "install.sh", job, "VERSION="+test.version, "SHA256="+test.pinned, "RELEASES_URL="+server.URL,
			"RUNNER_OS=Linux", "RUNNER_ARCH=X64", "RUNNER_TEMP="+job, "GITHUB_PATH="+filepath.Join(job, "path"))
		server.Close()
		installed, _ := os.ReadFile(filepath.Join(strings.TrimSpace(string(testkit.Must(os.ReadFile(filepath.Join(job, "path"))))), "argobridge"))
		testkit.Equal(t, title+": "+output, []bool{test.wantError == "", test.wantError == "", true},
			[]bool{isInstalled, string(installed) == program, strings.Contains(output, test.wantError)})
	}
}

func TestActionRunsCheckAndDiff(t *testing.T) {
	needPrograms(t, "bash")
	checkout, summary := t.TempDir(), filepath.Join(t.TempDir(), "summary")
	testkit.Check(os.CopyFS(checkout, os.DirFS("../../argocd-repository")))
	base := chartserver.NewGit(checkout).Commit(nil)
	run := func(values string) (string, bool) {
		testkit.Write(checkout, map[string]string{"values/shop.yaml": values})
		return runScript(t, "run.sh", checkout, "CHECKED_PATH=.", "BASE="+base, "GITHUB_STEP_SUMMARY="+summary,
			"ARGS=--offline\n--source https://git.example.com/shop.git=.")
	}
	output, hasPassed := run("{persistence: true, logLevel: debug}")
	testkit.Equal(t, "a harmless change: "+output, true, hasPassed)
	output, hasPassed = run("persistence: false")
	testkit.Equal(t, "a change that deletes a claim: "+output, []bool{false, true, true},
		[]bool{hasPassed, strings.Contains(output, "::error "), strings.Contains(string(testkit.Must(os.ReadFile(summary))), "data-loss")})
}
