package apptree

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// Options say what to read. Package apprender documents them.
type Options struct {
	Paths   []string
	Stdin   io.Reader
	Sources map[string]string
	// Settings count before those of the repository's file.
	Settings Settings
	Tools    charts.Tools
	// Base is the revision to compare with, or "".
	Base string
	// NoRender takes the files as they stand.
	NoRender, Offline bool
	// NewPlugins, if set, is called for each tree.
	NewPlugins func() map[string]reposerver.Plugin
}

// Input is a repository that has been opened. It is not safe for concurrent use.
type Input struct {
	Options
	// Changes is nil unless there is a base revision.
	Changes *checkouts.Base
	server  reposerver.Environment
	// top is the directory that may have the settings file.
	top string
}

// Open returns an error for an option that is not valid, or a base revision that cannot be read.
func Open(opts Options) (_ *Input, err error) {
	if len(opts.Paths) == 0 {
		return nil, errors.New("no path is given")
	}
	if opts.Tools.Fetcher == nil {
		// All Applications are to see the same versions.
		opts.Tools.Fetcher = fetch.New(fetch.Options{Offline: opts.Offline, CacheDir: opts.Tools.CacheDir, MaxAge: 24 * time.Hour})
	}
	in := &Input{Options: opts, top: checkouts.Top(opts.Paths[0])}
	if in.server, err = reposerver.New(opts.Tools, "", "", nil); err != nil {
		return nil, err
	}
	gitFetcher := opts.Tools.Fetcher
	if opts.Offline || opts.NoRender {
		gitFetcher = nil
	}
	if in.server.Checkouts, err = checkouts.New(opts.Paths, opts.Sources, gitFetcher); err != nil || opts.Base == "" {
		in.top = cmp.Or(in.top, worktree.RealPath(opts.Paths[0]))
		return in, err
	}
	isElsewhere := func(path string) bool { return path == "-" || checkouts.Top(path) != in.top && !isPipe(path) }
	if in.top == "" || slices.ContainsFunc(opts.Paths, isElsewhere) {
		return nil, errors.New("a base revision needs all paths to be in one Git checkout")
	}
	in.Changes, err = in.server.Checkouts.Base(in.top, opts.Base)
	return in, err
}

// isPipe is for an input such as <(kubectl get secrets), which is the same at both revisions.
func isPipe(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// Head returns the tree of the files as they are now. An error means that they cannot be read, or that ctx has ended.
func (in *Input) Head(ctx context.Context) (*Tree, error) {
	data, _ := fs.ReadFile(worktree.Open(in.top, worktree.Options{}), SettingsFile) // Most repositories have none.
	t, err := in.newTree(data)
	if err != nil {
		return nil, err
	}
	if t.files, err = readFiles(in.Paths, in.Stdin, t.Settings.excluder()); err != nil {
		return nil, err
	}
	return t, t.grow(ctx)
}

// Earlier returns the tree at the base revision. It takes from the head's all the files that have not changed.
func (in *Input) Earlier(ctx context.Context, head *Tree) (*Tree, error) {
	data, _ := fs.ReadFile(in.Changes, SettingsFile)
	t, err := in.newTree(data)
	if err != nil || len(data) == 0 {
		// A change that fixes the file, or brings it, has not changed what Argo CD gets.
		t, _ = in.newTree(nil)
		t.Settings = head.Settings
	}
	t.Server.Checkouts = t.Server.Checkouts.At(in.Changes)
	t.Server.KubeVersion, t.Server.APIVersions = head.Server.KubeVersion, head.Server.APIVersions
	t.files = head.files.at(in.Changes, t.Settings.excluder())
	return t, t.grow(ctx)
}

func (in *Input) newTree(settingsFile []byte) (*Tree, error) {
	settings, err := readSettings(Shown(in.top), settingsFile)
	if err != nil {
		return nil, err
	}
	t := &Tree{Settings: settings.under(in.Settings), Server: in.server, noRender: in.NoRender}
	t.Server.KubeVersion, t.Server.APIVersions = t.Settings.KubeVersion, t.Settings.APIVersions
	if in.NewPlugins != nil {
		t.Server.Plugins = in.NewPlugins()
	}
	t.Server.Version, err = argocd.ParseVersion(t.Settings.ArgoVersion)
	return t, cmp.Or(err, t.Server.Validate(), finding.CheckCodes(slices.Concat(t.Settings.Disable, t.Settings.FailOn)))
}

// Shown returns a path on disk from the directory that the program runs in, as a user would type it.
func Shown(onDisk string) string {
	if relative, err := filepath.Rel(worktree.RealPath("."), onDisk); err == nil && strings.Count(relative, "..") < 4 {
		return relative
	}
	return onDisk
}
