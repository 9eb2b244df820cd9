package worktree

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

const gitDir = git.GitDirName

// Ignored reports whether `git add` would leave out a file or a directory, which need not exist yet.
// Outside a checkout, only the .gitignore beside it counts.
func Ignored(name string) bool {
	name = filepath.Join(RealPath(filepath.Dir(name)), filepath.Base(name))
	info, err := os.Lstat(name)
	top := cmp.Or(Top(filepath.Dir(name)), filepath.Dir(name))
	return newCheckout(top, nil).ignores(name, err == nil && info.IsDir())
}

// checkout knows which files of one working tree Git ignores.
type checkout struct {
	top     string
	earlier fs.FS
	// tracked has each path of the index and each directory above one. It is read once a pattern matches.
	tracked func() map[string]bool

	mu   sync.Mutex
	dirs map[string]*directory
}

// directory is what decides on the entries of one directory.
type directory struct {
	// nested is set if the directory belongs to a checkout of its own, such as a submodule.
	nested *checkout
	// excluded is set if a pattern matches the directory or one above it. No pattern brings an entry back then.
	excluded bool
	// patterns are those of this revision, and earlierPatterns those of the other one.
	patterns, earlierPatterns []gitignore.Pattern
}

func newCheckout(top string, earlier fs.FS) *checkout {
	c := &checkout{top: top, earlier: earlier, dirs: map[string]*directory{}}
	c.tracked = sync.OnceValue(c.readIndex)
	return c
}

// ignores takes a path on disk. Git ignores no file that it tracks.
func (c *checkout) ignores(onDisk string, isDir bool) bool {
	name, isInside := Within(c.top, onDisk)
	if !isInside || name == "." {
		return false
	}
	c.mu.Lock()
	parent := c.directory(path.Dir(name))
	c.mu.Unlock()
	if parent.nested != nil {
		return parent.nested.ignores(onDisk, isDir)
	}
	return parent.excludes(name, isDir) && !c.tracked()[name]
}

func (d *directory) excludes(name string, isDir bool) bool {
	if len(d.patterns)+len(d.earlierPatterns) == 0 {
		return false
	}
	parts := strings.Split(name, "/")
	return d.excluded || gitignore.NewMatcher(d.patterns).Match(parts, isDir) ||
		gitignore.NewMatcher(d.earlierPatterns).Match(parts, isDir)
}

// directory reads the .gitignore files down to a directory. The caller holds the lock.
func (c *checkout) directory(name string) *directory {
	if known := c.dirs[name]; known != nil {
		return known
	}
	var d directory
	var domain []string
	if name == "." {
		d.patterns = slices.Concat(patternsIn(userExcludesFile(), nil), patternsIn(filepath.Join(c.top, gitDir, "info", "exclude"), nil))
	} else {
		d, domain = *c.directory(path.Dir(name)), strings.Split(name, "/")
		d.excluded = d.excludes(name, true)
		if onDisk := filepath.Join(c.top, name); d.nested == nil && !d.excluded && isTop(onDisk) {
			d.nested = newCheckout(onDisk, nil)
		}
	}
	d.patterns = slices.Concat(d.patterns, patternsIn(filepath.Join(c.top, name, ".gitignore"), domain))
	if c.earlier != nil {
		text, _ := fs.ReadFile(c.earlier, path.Join(name, ".gitignore")) // Most directories have none.
		d.earlierPatterns = slices.Concat(d.earlierPatterns, patternsOf(text, domain))
	}
	c.dirs[name] = &d
	return &d
}

// patternsIn returns none for a file that cannot be read. Like Git, it follows no link to one.
func patternsIn(file string, domain []string) []gitignore.Pattern {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, _ := os.ReadFile(file)
	return patternsOf(text, domain)
}

func patternsOf(text []byte, domain []string) []gitignore.Pattern {
	var patterns []gitignore.Pattern
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns
}

// userExcludesFile returns the file with the patterns that count in all of the user's checkouts.
func userExcludesFile() string {
	home, _ := os.UserHomeDir() // Without one, no such file is found.
	name := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	if global, err := config.LoadConfig(config.GlobalScope); err == nil {
		name = cmp.Or(global.Raw.Section("core").Option("excludesfile"), name)
	}
	if rest, isInHome := strings.CutPrefix(name, "~/"); isInHome {
		name = filepath.Join(home, rest)
	}
	return RealPath(name)
}

// readIndex returns nothing for an index that cannot be read, so that whatever a pattern matches stays hidden.
func (c *checkout) readIndex() map[string]bool {
	repository, err := Repository(c.top)
	if err != nil {
		return nil
	}
	index, err := repository.Storer.Index()
	if err != nil {
		return nil
	}
	tracked := map[string]bool{}
	for _, entry := range index.Entries {
		for name := entry.Name; name != "." && name != "/" && !tracked[name]; name = path.Dir(name) {
			tracked[name] = true
		}
	}
	return tracked
}
