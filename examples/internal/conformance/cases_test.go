package conformance

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/argobridge/argobridge/examples/internal/cli/workers"
	"github.com/argobridge/argobridge/examples/internal/command"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"argobridge": func() { workers.Main(command.Root()) }})
}

// TestCases runs the program as a user would. Each file in testdata/cases has a script, and then the files that it works on.
func TestCases(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("the cases need git")
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/cases",
		Setup: func(env *testscript.Env) error {
			for _, role := range []string{"AUTHOR", "COMMITTER"} {
				env.Setenv("GIT_"+role+"_NAME", "test")
				env.Setenv("GIT_"+role+"_EMAIL", "test@example.com")
			}
			env.Setenv("XDG_CACHE_HOME", t.TempDir())
			env.Setenv("HERE", "--source=https://git.example.com/r.git=.")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"commit": commit, "replace": replace, "serve": serve},
	})
}

// commit commits the current directory. The first time, it makes that a clone of the URL which it may be given.
func commit(ts *testscript.TestScript, _ bool, args []string) {
	if _, err := os.Stat(ts.MkAbs(".git")); err != nil {
		ts.Check(ts.Exec("git", "init", "-q", "-b", "main"))
		ts.Check(ts.Exec("git", "remote", "add", "origin", append(args, "https://git.example.com/r.git")[0]))
		// The scripts' own temporary directory is in there too.
		ts.Check(os.WriteFile(ts.MkAbs(".git/info/exclude"), []byte(".tmp"), 0o600))
	}
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-qm", "change"))
	ts.Check(ts.Exec("git", "rev-parse", "HEAD"))
	ts.Setenv("COMMIT", strings.TrimSpace(ts.ReadFile("stdout")))
	ts.Setenv("SHORT", ts.Getenv("COMMIT")[:8])
}

// replace takes a file, a string that it has to contain, and what is to stand in its place, with \n for a line break.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text, lines := ts.ReadFile(args[0]), strings.NewReplacer(`\n`, "\n")
	if !strings.Contains(text, lines.Replace(args[1])) {
		ts.Fatalf("%s lacks %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, lines.Replace(args[1]), lines.Replace(args[2]))), 0o600))
}

// serve serves the Git repositories of the script at $URL. Like Azure DevOps, it refuses a client without multi_ack.
func serve(ts *testscript.TestScript, _ bool, _ []string) {
	git := &cgi.Handler{
		Path: testkit.Must(exec.LookPath("git")), Args: []string{"http-backend"},
		Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + ts.Getenv("WORK")},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method == http.MethodPost && r.Header.Get("Git-Protocol") == "" && !bytes.Contains(body, []byte("multi_ack")) {
			http.Error(w, "clients must support multi-ack", http.StatusBadRequest)
			return
		}
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		git.ServeHTTP(w, r)
	}))
	ts.Defer(server.Close)
	ts.Setenv("URL", server.URL)
}
