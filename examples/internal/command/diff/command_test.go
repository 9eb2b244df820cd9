package diff

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// changed returns a function that runs diff on the sample with other values, which two Applications share.
func changed(t *testing.T, values string) func(args ...string) (string, int) {
	t.Helper()
	checkout := t.TempDir()
	testkit.Check(os.CopyFS(checkout, os.DirFS("../../../argocd-repository")))
	shop := string(testkit.Must(os.ReadFile(filepath.Join(checkout, "apps/shop.yaml"))))
	twin := strings.NewReplacer("name: shop", "name: twin", "retail", "outlet", "    helm:\n", "    helm:\n      releaseName: shop\n").Replace(shop)
	chartserver.NewGit(checkout).Commit(map[string]string{"apps/twin.yaml": twin})
	testkit.Write(checkout, map[string]string{"values/shop.yaml": values})
	return func(args ...string) (string, int) {
		t.Chdir(checkout)
		stdout, stderr, status := clitest.Run(t, Command, "", append(args, ".", "--base=HEAD", "--source=https://git.example.com/shop.git=.")...)
		return stdout + stderr, status
	}
}

func TestFormats(t *testing.T) {
	testdata := testkit.Must(filepath.Abs("testdata"))
	diff := changed(t, "logLevel: '```<b>'")
	for _, format := range []string{"text", "markdown", "json"} {
		output, status := diff("-o", format)
		testkit.Equal(t, "the exit status", 1, status)
		testkit.Golden(t, filepath.Join(testdata, format+".golden"), output)
	}
	colored, _ := diff("--color=always")
	testkit.Equal(t, "colour", true, strings.Contains(colored, "\x1b["))
}

func TestMarkdownKeepsToItsSizeAndSaysSo(t *testing.T) {
	output, _ := changed(t, "logLevel: "+strings.Repeat("long", 2000))("-o", "markdown", "--max-bytes=2000")
	testkit.Equal(t, output, []bool{true, true, true}, []bool{len(output) <= 2000, strings.Contains(output, "data-loss"), strings.Contains(output, "left out")})
}
