package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

const top = "../../../"

func pages() []string {
	return slices.Concat(testkit.Must(filepath.Glob(top+"*.md")), testkit.Must(filepath.Glob(top+"docs/*.md")))
}

var (
	consoleBlock   = regexp.MustCompile("(?s)```console\n.*?```")
	consoleCommand = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)$`)
)

// TestDocsShowRealOutput runs the commands of each page's console blocks in one shell, in a copy of the examples.
// The flag -update writes their output into the pages.
func TestDocsShowRealOutput(t *testing.T) {
	needPrograms(t, "bash", "git")
	const separator = "\x1e"
	for _, page := range pages() {
		text := string(testkit.Must(os.ReadFile(page)))
		if !consoleBlock.MatchString(text) {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			script := "exec 2>&1\n"
			for _, match := range consoleCommand.FindAllStringSubmatch(strings.Join(consoleBlock.FindAllString(text, -1), "\n"), -1) {
				script += fmt.Sprintf("%s\nprintf '%s'\n", match[1], separator)
			}
			shell := exec.CommandContext(t.Context(), "bash", "-c", script)
			shell.Dir = t.TempDir()
			shell.Env = append(os.Environ(), "XDG_CACHE_HOME="+t.TempDir(), "GIT_CONFIG_GLOBAL="+os.DevNull, "LC_ALL=C",
				"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
			testkit.Check(os.CopyFS(filepath.Join(shell.Dir, "examples"), os.DirFS(top+"examples")))
			outputs := strings.Split(string(testkit.Must(shell.Output())), separator)

			testkit.Golden(t, page, consoleBlock.ReplaceAllStringFunc(text, func(block string) string {
				rewritten := "```console\n"
				for _, command := range consoleCommand.FindAllString(block, -1) {
					rewritten, outputs = rewritten+command+"\n"+outputs[0], outputs[1:]
				}
				return rewritten + "```"
			}))
		})
	}
}

func TestLinksOfTheDocsLeadSomewhere(t *testing.T) {
	anchorsOf := func(page string) (anchors []string) {
		for _, heading := range matches(page, `(?m)^#+ (.+)$`, "") {
			anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^a-z0-9 -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
		}
		return anchors
	}
	for _, page := range pages() {
		for _, link := range matches(page, `\]\(([^:) ]+)\)`, "") {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchorsOf(target), anchor) {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), link)
			}
		}
	}
}
