package fetch_test

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestGit(t *testing.T) {
	git := chartserver.NewGit(t.TempDir())
	first := git.Commit(web("1.0.0")[0].Under("charts/web/"))
	tagged := git.Commit(web("1.1.0")[0].Under("charts/web/"), "v1.1.0")
	git.Commit(web("2.0.0")[0].Under("charts/web/"), "1.x") // The name of this tag is also a range.
	source := fetch.Source{
		Kind:        fetch.Git,
		URL:         serve(t, requireLogin(git)) + "/mono.git",
		Chart:       "./charts/web",
		Credentials: fetch.Credentials{Username: "me", Password: password},
	}
	for asked, want := range map[string]string{
		"":                 "2.0.0",
		"master":           "2.0.0",
		"v1.1.0":           "1.1.0",
		"refs/tags/v1.1.0": "1.1.0",
		"=1.1.0":           "1.1.0",
		"1.x":              "1.1.0",
		"refs/tags/1.x":    "2.0.0",
		first:              "1.0.0",
		first[:8]:          "1.0.0",
	} {
		expectVersion(t, newFetcher(), withVersion(source, asked), want)
	}
	expectError(t, newFetcher(), withVersion(source, "main"), `no branch or tag matches "main"`)

	source.Version = "v1.1.0"
	source.Files = []string{"charts/web/prod.yaml"}
	result := testkit.Must(newFetcher().Fetch(t.Context(), source))
	testkit.Equal(t, "revision", tagged, result.Revision)
	testkit.Equal(t, "file", "a: 1", string(result.Files["charts/web/prod.yaml"]))

	expectError(t, newFetcher(), fetch.Source{Kind: fetch.Git, URL: git.Dir}, "give a directory as a local source")
}

func TestGitOverSSH(t *testing.T) {
	git := chartserver.NewGit(t.TempDir())
	git.Commit(web("1.0.0")[0].Under(""))
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	signer := testkit.Must(ssh.NewSignerFromKey(key))
	config := &ssh.ServerConfig{
		PublicKeyCallback: func(client ssh.ConnMetadata, _ ssh.PublicKey) (*ssh.Permissions, error) {
			if client.User() != "git" {
				return nil, errors.New("unknown user")
			}
			return &ssh.Permissions{}, nil
		},
	}
	config.AddHostKey(signer)
	listener := testkit.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serveSSH(conn, config, git)
		}
	}()

	address := listener.Addr().String()
	source := fetch.Source{Kind: fetch.Git, URL: "ssh://git@" + address + "/mono.git"}
	source.Credentials.SSHKey = pem.EncodeToMemory(testkit.Must(ssh.MarshalPrivateKey(key, "")))
	source.Credentials.KnownHosts = []byte(knownhosts.Line([]string{address}, signer.PublicKey()))
	expectVersion(t, newFetcher(), source, "1.0.0")

	plain := testkit.Must(newFetcher().Fetch(t.Context(), source))
	testkit.Equal(t, "a plain key has a passphrase", false, plain.SSHKeyHasPassphrase)
	locked := source
	lockedKey := testkit.Must(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(password)))
	locked.Credentials.SSHKey = pem.EncodeToMemory(lockedKey)
	locked.Credentials.Password = password
	unlocked := testkit.Must(newFetcher().Fetch(t.Context(), locked))
	testkit.Equal(t, "a locked key has a passphrase", true, unlocked.SSHKeyHasPassphrase)

	stranger := source
	stranger.URL = strings.Replace(source.URL, "git@", "stranger@", 1)
	failure{source: stranger, reason: fetch.ErrUnauthorized, message: "unable to authenticate"}.check(t)

	source.Credentials.KnownHosts = []byte(knownhosts.Line([]string{"git.example.com"}, signer.PublicKey()))
	expectError(t, newFetcher(), source, "key is unknown")
}

// serveSSH answers every command on a connection as git-upload-pack.
func serveSSH(conn net.Conn, config *ssh.ServerConfig, git *chartserver.Git) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		channel, requests, err := offered.Accept()
		if err != nil {
			continue
		}
		// Errors do not matter here: a client that only lists the refs hangs up half way.
		command := <-requests
		_ = command.Reply(true, nil)
		_ = git.UploadPack(channel)
		_ = channel.CloseWrite()
		_, _ = io.Copy(io.Discard, channel)
		_ = channel.Close()
	}
}
