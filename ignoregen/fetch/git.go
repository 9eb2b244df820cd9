package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/go-git/go-billy/v5/helper/iofs"
	"github.com/go-git/go-billy/v5/memfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/argobridge/argobridge/internal/worktree"
)

var commitPattern = regexp.MustCompile(`^[0-9a-f]{7,40}$`)

// checkout is the tree of one commit, in memory.
type checkout struct {
	commit string
	files  fs.FS
}

// superproject is a tree with submodules, whose directories are empty.
type superproject struct {
	fs.FS
	commits map[string]string
}

// SubmoduleCommit returns the commit of the submodule in a directory, or "".
func (s superproject) SubmoduleCommit(dir string) string { return s.commits[dir] }

// ReadDir and Stat pass on what the embedded interface would hide.
func (s superproject) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(s.FS, name) }
func (s superproject) Stat(name string) (fs.FileInfo, error)      { return fs.Stat(s.FS, name) }

// Azure DevOps and CodeCommit refuse a client that does not offer multi_ack. The Git client leaves it out
// unless this variable of its own is changed, which Flux's packages do in the same way.
func init() { transport.UnsupportedCapabilities = []capability.Capability{capability.ThinPack} }

func (f *Fetcher) fromGit(ctx context.Context, source Source) (*Result, error) {
	tree, err := f.checkOut(ctx, source)
	if err != nil {
		return nil, err
	}
	result, err := f.fromTree(ctx, tree.files, source.Chart, source)
	if err != nil {
		return nil, err
	}
	result.Revision = tree.commit
	result.SSHKeyHasPassphrase = usesLockedKey(source)
	return result, nil
}

// gitTarget is what to check out.
type gitTarget struct {
	// ref is empty if a commit was asked for by its hash.
	ref plumbing.ReferenceName
	// object is the hash of a commit or of an annotated tag.
	object string
}

// resolveRef asks the server for its branches and tags, and picks what the source's version means.
func (f *Fetcher) resolveRef(ctx context.Context, source Source, auth transport.AuthMethod) (gitTarget, error) {
	listRefs := func() ([]*plumbing.Reference, int64, error) {
		const bytesPerRef = 200
		remote := git.NewRemote(nil, &config.RemoteConfig{URLs: []string{source.URL}})
		options := &git.ListOptions{
			Auth:            auth,
			CABundle:        source.Credentials.CA,
			InsecureSkipTLS: source.Credentials.SkipTLSVerify,
			ClientCert:      source.Credentials.ClientCert,
			ClientKey:       source.Credentials.ClientKey,
		}
		refs, err := untilStalled(ctx, f.opts.StallTimeout, func(ctx context.Context, _ *watchdog) ([]*plumbing.Reference, error) {
			return remote.ListContext(ctx, options)
		})
		return refs, int64(len(refs)) * bytesPerRef, err
	}
	refs, err := cached(ctx, f.cache, keyOf(source, source.URL), f.opts.MaxAge, listRefs)
	if err != nil {
		return gitTarget{}, err
	}
	return pickRef(cmp.Or(source.Version, "HEAD"), source.TagPrefix, refs)
}

// pickRef returns the ref that the version means, or else the commit if it looks like one.
func pickRef(version, tagPrefix string, refs []*plumbing.Reference) (gitTarget, error) {
	byName := map[plumbing.ReferenceName]*plumbing.Reference{}
	for _, ref := range refs {
		byName[ref.Name()] = ref
	}
	for _, name := range candidateRefs(version, tagPrefix, refs) {
		ref := byName[name]
		if ref != nil && ref.Type() == plumbing.SymbolicReference {
			ref = byName[ref.Target()]
		}
		if ref != nil {
			return gitTarget{ref: ref.Name(), object: ref.Hash().String()}, nil
		}
	}
	if commitPattern.MatchString(version) {
		return gitTarget{object: version}, nil
	}
	return gitTarget{}, errorf(ErrNotFound, "no branch or tag matches %q", version)
}

// candidateRefs returns the names of the refs that the version may mean, the best first.
func candidateRefs(version, tagPrefix string, refs []*plumbing.Reference) []plumbing.ReferenceName {
	literal := []plumbing.ReferenceName{
		plumbing.ReferenceName(version),
		plumbing.NewBranchReferenceName(version),
		plumbing.NewTagReferenceName(version),
	}
	var otherTags []string
	for _, ref := range refs {
		if tag, hasPrefix := strings.CutPrefix(ref.Name().String(), "refs/tags/"+tagPrefix); hasPrefix && tagPrefix+tag != version {
			otherTags = append(otherTags, tag)
		}
	}
	tag, err := pickVersion(version, otherTags)
	if err != nil {
		return literal
	}
	inRange := plumbing.NewTagReferenceName(tagPrefix + tag)
	if isVersion(version) {
		return append(literal, inRange)
	}
	// As in Argo CD, a range wins over a branch or a tag of the same name.
	return append([]plumbing.ReferenceName{inRange}, literal...)
}

// clone fetches only the target's commit if it can, and otherwise the whole history.
func (f *Fetcher) clone(
	ctx context.Context, source Source, auth transport.AuthMethod, target gitTarget,
) (checkout, int64, error) {
	options := git.FetchOptions{
		Auth:            auth,
		CABundle:        source.Credentials.CA,
		InsecureSkipTLS: source.Credentials.SkipTLSVerify,
		ClientCert:      source.Credentials.ClientCert,
		ClientKey:       source.Credentials.ClientKey,
		Tags:            git.NoTags,
	}
	if target.ref != "" {
		shallow := options
		shallow.RefSpecs = []config.RefSpec{config.RefSpec("+" + target.ref + ":refs/fetched")}
		shallow.Depth = 1
		tree, size, err := f.fetchAndCheckOut(ctx, source.URL, shallow, target.object)
		if err == nil || ctx.Err() != nil || errors.Is(err, ErrLimit) || errors.As(err, new(stallError)) {
			return tree, size, err
		}
		// Not every server makes shallow copies, and the ref may have moved since it was listed.
	}
	options.RefSpecs = []config.RefSpec{"+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"}
	return f.fetchAndCheckOut(ctx, source.URL, options, target.object)
}

// fetchAndCheckOut does one fetch into memory, and returns the object's tree and its size.
func (f *Fetcher) fetchAndCheckOut(
	ctx context.Context, url string, options git.FetchOptions, object string,
) (checkout, int64, error) {
	storage := memory.NewStorage()
	files := memfs.New()
	repository, err := git.Init(storage, files)
	if err != nil {
		return checkout{}, 0, err
	}
	if err := f.fetchInto(ctx, storage, url, options); err != nil {
		return checkout{}, 0, err
	}
	commit, err := repository.ResolveRevision(plumbing.Revision(object))
	if err != nil {
		return checkout{}, 0, fmt.Errorf("commit %s: %w", object, err)
	}
	tree, err := repository.Worktree()
	if err != nil {
		return checkout{}, 0, err
	}
	if err := tree.Checkout(&git.CheckoutOptions{Hash: *commit, Force: true}); err != nil {
		return checkout{}, 0, fmt.Errorf("commit %s: %w", object, err)
	}
	var size int64
	for _, blob := range storage.Blobs {
		size += blob.Size()
	}
	whole := iofs.New(files)
	if commits := worktree.Submodules(repository, *commit); len(commits) > 0 {
		whole = superproject{whole, commits}
	}
	return checkout{commit: commit.String(), files: whole}, size, nil
}
