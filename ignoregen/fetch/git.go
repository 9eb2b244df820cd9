package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/Masterminds/semver/v3"
	"github.com/go-git/go-billy/v5/helper/iofs"
	"github.com/go-git/go-billy/v5/memfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"github.com/go-git/go-git/v5/storage/memory"
)

var commitPattern = regexp.MustCompile(`^[0-9a-f]{7,40}$`)

// checkout is the tree of one commit, in memory.
type checkout struct {
	commit string
	files  fs.FS
}

func (f *Fetcher) fromGit(ctx context.Context, source Source) (*Result, error) {
	auth, err := gitAuth(source)
	if err != nil {
		return nil, err
	}
	target, err := f.resolveRef(ctx, source, auth)
	if err != nil {
		return nil, gitError(err)
	}
	tree, err := cached(ctx, f.cache, keyOf(source, source.URL, target.object), forever, func() (checkout, int64, error) {
		return clone(ctx, source, auth, target)
	})
	if err != nil {
		return nil, gitError(err)
	}
	result, err := f.fromFolder(ctx, tree.files, source.Chart, source)
	if err != nil {
		return nil, err
	}
	result.Revision = tree.commit
	return result, nil
}

func gitAuth(source Source) (transport.AuthMethod, error) {
	endpoint, err := transport.NewEndpoint(source.URL)
	if err != nil {
		return nil, errors.New("the URL is not valid")
	}
	given := source.Credentials
	switch {
	case endpoint.Protocol == "ssh":
		return sshAuth(cmp.Or(endpoint.User, "git"), given)
	case endpoint.Protocol != "http" && endpoint.Protocol != "https":
		// For a local path, go-git would run the git program.
		return nil, errors.New("a Git URL starts with https://, http:// or ssh://; give a folder as a local source")
	case given.BearerToken != "":
		return &githttp.TokenAuth{Token: given.BearerToken}, nil
	case given.Username+given.Password != "":
		return &githttp.BasicAuth{Username: given.Username, Password: given.Password}, nil
	}
	return nil, nil
}

func sshAuth(user string, given Credentials) (transport.AuthMethod, error) {
	if len(given.SSHKey) == 0 {
		return nil, nil // go-git asks the SSH agent
	}
	keys, err := gitssh.NewPublicKeys(user, given.SSHKey, given.Password)
	if err != nil {
		return nil, fmt.Errorf("SSH key: %w", err)
	}
	if len(given.KnownHosts) == 0 {
		return keys, nil
	}
	// The parser, which knows hashed names and wildcards, reads only files.
	file, err := os.CreateTemp("", "known_hosts")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(file.Name()) }() // it holds public keys only
	_, err = file.Write(given.KnownHosts)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	hosts, err := gitssh.NewKnownHostsDb(file.Name())
	if err != nil {
		return nil, fmt.Errorf("known hosts: %w", err)
	}
	keys.HostKeyCallback = hosts.HostKeyCallback()
	return keys, nil
}

// gitTarget is what to check out. A commit that no ref points at has no ref.
type gitTarget struct {
	ref    plumbing.ReferenceName
	object string
}

func (f *Fetcher) resolveRef(ctx context.Context, source Source, auth transport.AuthMethod) (gitTarget, error) {
	refs, err := cached(ctx, f.cache, keyOf(source, source.URL), f.opts.MaxAge, func() ([]*plumbing.Reference, int64, error) {
		const bytesPerRef = 200
		given := source.Credentials
		refs, err := git.NewRemote(nil, &config.RemoteConfig{URLs: []string{source.URL}}).ListContext(ctx, &git.ListOptions{
			Auth: auth, CABundle: given.CA, ClientCert: given.ClientCert, ClientKey: given.ClientKey,
		})
		return refs, int64(len(refs)) * bytesPerRef, err
	})
	if err != nil {
		return gitTarget{}, err
	}
	return pickRef(cmp.Or(source.Version, "HEAD"), refs)
}

func pickRef(version string, refs []*plumbing.Reference) (gitTarget, error) {
	byName := map[plumbing.ReferenceName]*plumbing.Reference{}
	var tags []string
	for _, ref := range refs {
		byName[ref.Name()] = ref
		if ref.Name().IsTag() && ref.Name().Short() != version {
			tags = append(tags, ref.Name().Short())
		}
	}
	names := []plumbing.ReferenceName{
		plumbing.ReferenceName(version), plumbing.NewBranchReferenceName(version), plumbing.NewTagReferenceName(version),
	}
	if tag, err := pickVersion(version, tags); err == nil {
		at := len(names)
		if _, notOne := semver.NewVersion(version); notOne != nil {
			at = 0 // as in Argo CD, a range wins over a branch or tag of that name
		}
		names = slices.Insert(names, at, plumbing.NewTagReferenceName(tag))
	}
	for _, name := range names {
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

func clone(ctx context.Context, source Source, auth transport.AuthMethod, target gitTarget) (checkout, int64, error) {
	given := source.Credentials
	options := git.FetchOptions{
		Auth: auth, CABundle: given.CA, ClientCert: given.ClientCert, ClientKey: given.ClientKey, Tags: git.NoTags,
	}
	if target.ref != "" {
		options.RefSpecs, options.Depth = []config.RefSpec{config.RefSpec("+" + target.ref + ":refs/fetched")}, 1
		if tree, size, err := cloneWith(ctx, source.URL, options, target.object); err == nil || ctx.Err() != nil {
			return tree, size, err
		}
		// Not every server makes shallow copies, and the ref may have moved since it was listed.
	}
	options.RefSpecs, options.Depth = []config.RefSpec{"+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"}, 0
	return cloneWith(ctx, source.URL, options, target.object)
}

func cloneWith(ctx context.Context, url string, options git.FetchOptions, object string) (checkout, int64, error) {
	storage, files := memory.NewStorage(), memfs.New()
	repository, err := git.Init(storage, files)
	if err != nil {
		return checkout{}, 0, err
	}
	remote := git.NewRemote(storage, &config.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{url}})
	if err := remote.FetchContext(ctx, &options); err != nil {
		return checkout{}, 0, err
	}
	commit, err := repository.ResolveRevision(plumbing.Revision(object))
	if err != nil {
		return checkout{}, 0, fmt.Errorf("commit %s: %w", object, err)
	}
	worktree, err := repository.Worktree()
	if err != nil {
		return checkout{}, 0, err
	}
	if err := worktree.Checkout(&git.CheckoutOptions{Hash: *commit, Force: true}); err != nil {
		return checkout{}, 0, fmt.Errorf("commit %s: %w", object, err)
	}
	var size int64
	for _, blob := range storage.Blobs {
		size += blob.Size()
	}
	return checkout{commit: commit.String(), files: iofs.New(files)}, size, nil
}
