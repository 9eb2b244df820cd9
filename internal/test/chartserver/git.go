package chartserver

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/server"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

// Git is a repository on disk, on the branch master. It serves Git's smart HTTP protocol under any path.
type Git struct {
	// Dir is the working tree.
	Dir        string
	repository *git.Repository
}

// NewGit starts a repository in dir.
func NewGit(dir string) *Git {
	return &Git{Dir: dir, repository: testkit.Must(git.PlainInit(dir, false))}
}

// Commit writes files, commits all that is in Dir, gives the commit annotated tags, and returns its hash.
func (g *Git) Commit(files map[string]string, tags ...string) string {
	testkit.Write(g.Dir, files)
	worktree := testkit.Must(g.repository.Worktree())
	testkit.Check(worktree.AddWithOptions(&git.AddOptions{All: true}))
	author := &object.Signature{Name: "test", Email: "test@example.com", When: time.Unix(1e9, 0)}
	hash := testkit.Must(worktree.Commit("change", &git.CommitOptions{Author: author, AllowEmptyCommits: true}))
	for _, tag := range tags {
		testkit.Must(g.repository.CreateTag(tag, hash, &git.CreateTagOptions{Tagger: author, Message: tag}))
	}
	return hash.String()
}

func (g *Git) session() transport.UploadPackSession {
	endpoint := &transport.Endpoint{}
	onlyRepository := server.MapLoader{endpoint.String(): g.repository.Storer}
	return testkit.Must(server.NewServer(onlyRepository).NewUploadPackSession(endpoint, nil))
}

// ServeHTTP answers a GET with the refs, and any other request with a pack.
func (g *Git) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var err error
	if r.Method == http.MethodGet {
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		refs := testkit.Must(g.session().AdvertisedReferences())
		refs.Prefix = [][]byte{[]byte("# service=git-upload-pack"), pktline.Flush}
		err = refs.Encode(w)
	} else {
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		err = g.sendPack(r.Body, w)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

// UploadPack speaks the protocol over a stream, as for SSH.
func (g *Git) UploadPack(stream io.ReadWriter) error {
	refs := testkit.Must(g.session().AdvertisedReferences())
	if err := refs.Encode(stream); err != nil {
		return err
	}
	return g.sendPack(stream, stream)
}

func (g *Git) sendPack(in io.Reader, out io.Writer) error {
	request := packp.NewUploadPackRequest()
	if err := request.Decode(in); err != nil {
		return err
	}
	response, err := g.session().UploadPack(context.Background(), request)
	if err != nil {
		return err
	}
	return response.Encode(out)
}
