package checkouts

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

// The repo server checks out every submodule. Here one is fetched only once a render reads from it.

// submodules are the files of a repository, with those of the submodules that its checkout lacks.
type submodules struct {
	fs.FS
	// absent has a function that opens the submodule, for each of their directories.
	absent map[string]func() (Checkout, error)
	// missed is the error of the first that was read from in vain.
	missed atomic.Pointer[error]
}

// HasSubmodules reports whether some of the files are in submodules that are fetched on demand.
func (c Checkout) HasSubmodules() bool {
	_, has := c.Files.(*submodules)
	return has
}

// MissedSubmodule returns an error if something has tried to read from a submodule that cannot be had.
func (c Checkout) MissedSubmodule() error {
	if files, has := c.Files.(*submodules); has && files.missed.Load() != nil {
		return *files.missed.Load()
	}
	return nil
}

func (s *Set) withSubmodules(ctx context.Context, checkout Checkout, parent fetch.Source, commitOf func(dir string) string) Checkout {
	declared := config.NewModules()
	text, err := fs.ReadFile(checkout.Files, ".gitmodules")
	if err != nil || declared.Unmarshal(text) != nil || parent.Kind != fetch.Git {
		return checkout
	}

	files := &submodules{FS: checkout.Files, absent: map[string]func() (Checkout, error){}}
	for _, module := range declared.Submodules {
		dir := path.Clean(module.Path)
		if entries, _ := fs.ReadDir(checkout.Files, dir); len(entries) > 0 {
			continue
		}
		files.absent[dir] = sync.OnceValues(func() (Checkout, error) {
			source, isRemote := submoduleSource(parent, module.URL)
			if commitOf != nil {
				source.Version = commitOf(dir)
			}
			if !isRemote || source.Version == "" {
				return Checkout{}, ErrUnavailable
			}
			return s.Open(ctx, source)
		})
	}
	if len(files.absent) > 0 {
		checkout.Files = files
	}
	return checkout
}

// submoduleSource reports false for a URL that leads to this machine's own files. Only the parent's host gets its credentials.
func submoduleSource(parent fetch.Source, address string) (_ fetch.Source, isRemote bool) {
	if strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
		base := strings.TrimRight(parent.URL, "/")
		for address = path.Clean(address); strings.HasPrefix(address, "../"); address = address[len("../"):] {
			base = base[:max(strings.LastIndexAny(base, "/:"), 0)]
		}
		separator := "/"
		if strings.HasPrefix(parent.URL, base+":") {
			separator = ":"
		}
		address = base + separator + address
	}
	source := fetch.Source{Kind: fetch.Git, URL: address, Anonymous: parent.Anonymous}
	if repository.SameOrigin(parent.URL, address) {
		source.Credentials = parent.Credentials
	}
	endpoint, err := transport.NewEndpoint(address)
	return source, err == nil && endpoint.Protocol != "file"
}

// holder returns the files that have a name, and the name among those.
func (m *submodules) holder(name string) (fs.FS, string, error) {
	for dir, open := range m.absent {
		rest, isInside := strings.CutPrefix(name+"/", dir+"/")
		if !isInside {
			continue
		}
		checkout, err := open()
		if err != nil {
			err = fmt.Errorf("submodule %s: %w", dir, err)
			m.missed.CompareAndSwap(nil, &err)
		}
		return checkout.Files, path.Clean(rest), err
	}
	return m.FS, name, nil
}

func (m *submodules) Open(name string) (fs.File, error) { return inHolder(m, name, fs.FS.Open) }

func (m *submodules) Stat(name string) (fs.FileInfo, error) { return inHolder(m, name, fs.Stat) }

func (m *submodules) Lstat(name string) (fs.FileInfo, error) { return inHolder(m, name, fs.Lstat) }

func (m *submodules) ReadLink(name string) (string, error) { return inHolder(m, name, fs.ReadLink) }

func (m *submodules) ReadDir(name string) ([]fs.DirEntry, error) {
	return inHolder(m, name, fs.ReadDir)
}

func inHolder[T any](m *submodules, name string, read func(fs.FS, string) (T, error)) (result T, err error) {
	files, name, err := m.holder(name)
	if err != nil {
		return result, err
	}
	return read(files, name)
}
