package fluxrepo

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/go-git/go-git/v5/config"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/builder"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// ownFolder stands for the repository among the directories of the sources.
const ownFolder = ""

// sources holds the trees and the builds of a walk, each made once.
type sources struct {
	// fetcher is nil if remote bases are left out.
	fetcher *fetch.Fetcher
	// root is the repository's absolute path, or "" if it is not on disk.
	root string
	// remotes are the URLs that the repository was cloned from.
	remotes []string
	// branch is the one that is checked out, or "" if that is not known.
	branch string

	folders   map[string]*source.Tree
	filtered  map[filter]*source.Tree
	artifacts map[string]*source.Tree
	builds    map[buildKey]*builder.Build
}

type filter struct{ folder, ignore string }

type buildKey struct {
	tree *source.Tree
	spec string
}

func openSources(repository fs.FS, root string, fetcher *fetch.Fetcher) (*sources, error) {
	own, err := source.List(repository, "")
	if err != nil {
		return nil, fmt.Errorf("reading the repository %s: %w", root, err)
	}
	if root != "" {
		// The files of the source do not include .git.
		repository = os.DirFS(root)
	}
	s := &sources{
		fetcher:   fetcher,
		remotes:   remotesOf(repository),
		branch:    branchOf(repository),
		folders:   map[string]*source.Tree{ownFolder: own},
		filtered:  map[filter]*source.Tree{},
		artifacts: map[string]*source.Tree{},
		builds:    map[buildKey]*builder.Build{},
	}
	if root != "" {
		s.root, err = filepath.Abs(root)
	}
	return s, err
}

func (s *sources) isRoot(dir string) bool {
	absolute, err := filepath.Abs(dir)
	return err == nil && absolute == s.root
}

// folder returns the files of a local directory, as a source with the given spec.ignore has them.
func (s *sources) folder(dir, ignore string) (*source.Tree, error) {
	if s.isRoot(dir) {
		return s.own(ignore), nil
	}
	if s.folders[dir] == nil {
		listed, err := source.List(worktree.Open(dir, worktree.Options{}), filepath.ToSlash(dir))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
		s.folders[dir] = listed
	}
	return s.filter(filter{dir, ignore}), nil
}

// own returns the files of the repository, as a source with the given spec.ignore has them.
func (s *sources) own(ignore string) *source.Tree { return s.filter(filter{ownFolder, ignore}) }

func (s *sources) filter(f filter) *source.Tree {
	if s.filtered[f] == nil {
		s.filtered[f] = s.folders[f.folder].Filtered(f.ignore)
	}
	return s.filtered[f]
}

// holdsOwn reports whether the files are the repository's, under any spec.ignore.
func (s *sources) holdsOwn(files *source.Tree) bool {
	for f, filtered := range s.filtered {
		if filtered == files {
			return f.folder == ownFolder
		}
	}
	return false
}

func (s *sources) build(ctx context.Context, files *source.Tree, spec builder.Spec, decrypt builder.Decrypt) *builder.Build {
	// The substitution comes after the build, and may differ between passes.
	spec.PostBuild = nil
	key := buildKey{files, jsontree.Canonical(spec)}
	// Another Kustomization, or a later pass, may have other keys.
	if s.builds[key] == nil || s.builds[key].HasEncryptedInput {
		s.builds[key] = builder.Run(files, spec, builder.Host{Fetch: s.fetchWith(ctx), Decrypt: decrypt, Cancelled: ctx.Err})
	}
	return s.builds[key]
}

func branchOf(repository fs.FS) string {
	head, _ := fs.ReadFile(repository, ".git/HEAD")
	_, branch, _ := strings.Cut(strings.TrimSpace(string(head)), "refs/heads/")
	return branch
}

// mayBeOn reports whether the files may be those of a branch. A working branch stands for the main one that it was made from.
func (s *sources) mayBeOn(branch string) bool {
	return branch != "" && (s.branch == "" || slices.Contains([]string{s.branch, "main", "master"}, branch))
}

func remotesOf(repository fs.FS) []string {
	text, err := fs.ReadFile(repository, ".git/config")
	if err != nil {
		return nil
	}
	parsed, err := config.ReadConfig(bytes.NewReader(text))
	if err != nil {
		return nil
	}
	var urls []string
	for _, name := range jsontree.Keys(parsed.Remotes) {
		urls = append(urls, parsed.Remotes[name].URLs...)
	}
	if origin := parsed.Remotes["origin"]; origin != nil {
		urls = slices.Concat(origin.URLs, urls)
	}
	return urls
}

// fetchWith returns a function that fetches remote bases without credentials, as Flux does, or nil.
func (s *sources) fetchWith(ctx context.Context) builder.Fetch {
	if s.fetcher == nil {
		return nil
	}
	return func(from kustomize.Remote) (fs.FS, error) {
		if from.Dir == "" {
			data, err := s.fetcher.Download(ctx, from.URL)
			return fstest.MapFS{kustomize.RemoteFile: {Data: data}}, err
		}
		files, _, err := s.fetcher.Checkout(ctx, fetch.Source{Kind: fetch.Git, URL: from.URL, Version: from.Revision})
		return files, err
	}
}

// Fetcher is the option of that name, with which the proof of a Kustomization gets the same remote bases as the walk.
func (s *Set) Fetcher() *fetch.Fetcher { return s.opts.Fetcher }
