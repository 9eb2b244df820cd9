package convert

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// examples has the sample input, which the README and the Example tests use too.
const examples = "../../../../examples/convert"

func TestExitStatus(t *testing.T) {
	t.Chdir(examples)
	sample := string(testkit.Must(os.ReadFile("sample/releases.yaml")))
	for args, want := range map[string]int{
		"--help": 0, "--no-render -": 0, "- --offline": 1, "testdata/fleet/infra --no-render": 1,
		"": 2, "gone.yaml": 2, "sample/charts": 2, "- -o xml": 2, "- --var x": 2, "- --root r": 2, "- --charts gone": 2,
		"- --dest-name a --dest-server b": 2, "- --adopt --sync-policy automated": 2, "sample --entry ..": 2,
	} {
		_, stderr, status := clitest.Run(t, Command, sample, strings.Fields(args)...)
		testkit.Equal(t, args+"\n"+stderr, want, status)
	}
}

func TestJSONKeys(t *testing.T) {
	t.Chdir(examples)
	stdout, _, _ := clitest.Run(t, Command, "", "testdata/fleet/infra", "--no-render", "-o", "json")
	var document map[string]any
	testkit.Check(json.Unmarshal([]byte(stdout), &document))
	testkit.Equal(t, "keys", []string{"argocdConfig", "files", "findings", "objects", "releases", "unfilled"},
		jsontree.Keys(document))
	release := jsontree.Get[map[string]any](document, "releases", "0")
	testkit.Equal(t, "keys of a release", []string{"application", "findings", "name", "namespace"},
		jsontree.Keys(release))
	testkit.Equal(t, "a blocked release", nil, release["application"])
}

// contents returns the files under dir as one text.
func contents(dir string) string {
	var all strings.Builder
	testkit.Check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all.WriteString("==> " + name + "\n" + string(testkit.Must(os.ReadFile(filepath.Join(dir, name)))))
		}
		return err
	}))
	return all.String()
}

func TestOutDir(t *testing.T) {
	t.Chdir(examples)
	dir := filepath.Join(t.TempDir(), "new")
	for range 2 {
		_, stderr, status := clitest.Run(t, Command, "", "testdata/fleet", "--entry", "clusters/prod", "--charts",
			"sample/charts", "--offline",
			"--adopt", "--out-dir", dir, "--git-url", "https://git.example.com/fleet.git", "--git-path", "argocd",
			"--root", "prod")
		testkit.Equal(t, stderr, 0, status)
		// The plan shows the command, and its stamp follows from that.
		_, afterStamp, _ := strings.Cut(contents(dir), "-->\n")
		testkit.Golden(t, "testdata/fleet.golden", strings.ReplaceAll(afterStamp, dir, "OUT"))
	}
}

func TestCredentialsStayOutOfGit(t *testing.T) {
	t.Chdir(examples)
	dir := t.TempDir()
	clitest.Run(t, Command,
		"{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: flux-system}, "+
			"stringData: {password: hunter2}}",
		"testdata/fleet", "-", "--entry", "clusters/prod", "--no-render", "--write-credentials", "--git-url",
		"https://git.example.com/r", "--out-dir", dir)
	ignored := strings.Split(string(testkit.Must(os.ReadFile(filepath.Join(dir, "repositories/.gitignore")))), "\n")[1]
	testkit.Equal(t, "files with the password", 1, strings.Count(contents(dir), "hunter2"))
	testkit.Check(os.Remove(filepath.Join(dir, "repositories", ignored)))
	testkit.Equal(t, "files with the password that Git sees", 0, strings.Count(contents(dir), "hunter2"))
}

func TestOutDirKeepsNamesAndFiles(t *testing.T) {
	t.Chdir(examples)
	dir := t.TempDir()
	sample := string(testkit.Must(os.ReadFile("sample/releases.yaml")))
	twin := strings.Replace(sample, "namespace: retail", "namespace: other", 1)
	convert := func(input string) (string, int) {
		_, stderr, status := clitest.Run(t, Command, input, "-", "--no-render", "--out-dir", dir)
		return stderr, status
	}
	convert(sample)
	convert(twin + "---\n" + sample)
	if stderr, status := convert(twin); status != 0 || !strings.Contains(stderr, "file-kept") {
		t.Errorf("a release that has gone gave status %d and %s", status, stderr)
	}
	if all := contents(dir); !strings.Contains(all, "- applications/other-shop.yaml\n- applications/shop.yaml\n") {
		t.Errorf("the kustomization does not list both under their first names:\n%s", all)
	}
	edited := string(testkit.Must(os.ReadFile(filepath.Join(dir, "applications/shop.yaml")))) + "# mine\n"
	for name, content := range map[string]string{"applications/shop.yaml": edited, "PLAN.md": "mine"} {
		testkit.Write(dir, map[string]string{name: content})
		_, status := convert(strings.Replace(sample, "replicas: 2", "replicas: 3", 1))
		testkit.Equal(t, "status with "+name, 1, status)
		testkit.Equal(t, name, content, string(testkit.Must(os.ReadFile(filepath.Join(dir, name)))))
	}
}

func TestOutDirKeepsRulesWithoutARender(t *testing.T) {
	t.Chdir(examples)
	dir := t.TempDir()
	clitest.Run(t, Command, "", "sample", "--charts", "sample/charts", "--out-dir", dir)
	want := contents(filepath.Join(dir, "applications"))
	for _, flag := range []string{"--offline", "--no-render"} {
		_, stderr, status := clitest.Run(t, Command, "", "sample", flag, "--out-dir", dir)
		testkit.Equal(t, stderr, true, status == 1 && strings.Contains(stderr, "file-kept"))
		testkit.Equal(t, flag, want, contents(filepath.Join(dir, "applications")))
	}
}

func TestOutDirInTheRepository(t *testing.T) {
	t.Chdir(examples)
	root := t.TempDir()
	testkit.Check(os.CopyFS(root, os.DirFS("testdata/fleet")))
	for folder, applied := range map[string]bool{"argocd/prod": false, "clusters/prod/argocd": true} {
		dir := filepath.Join(root, folder)
		_, stderr, _ := clitest.Run(t, Command, "", root, "--entry", "clusters/prod", "--no-render", "--out-dir", dir,
			"--git-url", "https://git.example.com/r", "--root", "prod")
		testkit.Equal(t, stderr, applied, strings.Contains(stderr, "applied-by-flux"))
		testkit.Equal(t, "the root's path", true, strings.Contains(contents(dir), "path: "+folder+"/applications\n"))
	}
}

func TestOwnRules(t *testing.T) {
	t.Chdir(examples)
	rules := filepath.Join(testkit.Folder(t, map[string]string{"rules.yaml": `ignoreDifferences:
- {group: apps, kind: Deployment, jsonPointers: [/spec/paused]}
- {kind: Pod, jsonPointers: [/spec/nodeName]}`}), "rules.yaml")
	stdout, stderr, status := clitest.Run(t, Command, "", "sample", "--charts", "sample/charts", "--rules", rules)
	testkit.Equal(t, stderr, 0, status)
	testkit.Equal(t, "the rule that matches", true, strings.Contains(stdout, "/spec/paused"))
	testkit.Equal(t, "the rule that does not", false, strings.Contains(stdout, "/spec/nodeName"))
}

func TestDirectoryOfTheSecondReleaseOpensWithItsNames(t *testing.T) {
	files := map[string]string{}
	for _, file := range strings.Split(string(testkit.Must(os.ReadFile("testdata/second-release.txt"))), "==> ")[1:] {
		name, content, _ := strings.Cut(file, "\n")
		files[name] = content
	}
	dir := testkit.Folder(t, files)
	t.Chdir(examples)
	// New Applications would get their namespace into their names.
	_, stderr, status := clitest.Run(t, Command, "", "testdata/fleet", "--entry", "clusters/prod", "--charts", "sample/charts", "--offline",
		"--adopt", "--out-dir", dir, "--git-url", "https://git.example.com/fleet.git", "--git-path", "argocd", "--root", "prod", "--qualify-names")
	testkit.Equal(t, stderr, []any{0, false}, []any{status, strings.Contains(stderr, "file-kept")})
	testkit.Equal(t, "the Applications", []string{"applications/db.yaml", "applications/shop.yaml"},
		testkit.Must(fs.Glob(os.DirFS(dir), "applications/*.yaml")))
}
