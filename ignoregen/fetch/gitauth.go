package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
)

// gitAuth returns how to log in to a Git source. It is nil if there are no credentials for that protocol.
func gitAuth(source Source) (transport.AuthMethod, error) {
	endpoint, err := transport.NewEndpoint(source.URL)
	if err != nil {
		return nil, errors.New("the URL is not valid")
	}
	given := source.Credentials
	switch {
	case endpoint.Protocol == "ssh" && source.Anonymous:
		return nil, errorf(ErrUnauthorized, "SSH needs a key, and this source gets no credentials")
	case endpoint.Protocol == "ssh":
		return sshAuth(cmp.Or(endpoint.User, "git"), given)
	case endpoint.Protocol != "http" && endpoint.Protocol != "https":
		// For a local path, go-git would run the git program.
		return nil, errors.New("a Git URL starts with https://, http:// or ssh://; give a directory as a local source")
	case given.BearerToken != "":
		return &githttp.TokenAuth{Token: given.BearerToken}, nil
	case given.hasLogin():
		return &githttp.BasicAuth{Username: given.Username, Password: given.Password}, nil
	}
	return nil, nil
}

func sshAuth(user string, given Credentials) (transport.AuthMethod, error) {
	if len(given.SSHKey) == 0 {
		return nil, nil // Without a key, go-git asks the SSH agent.
	}
	keys, err := gitssh.NewPublicKeys(user, given.SSHKey, given.Password)
	if err != nil {
		return nil, fmt.Errorf("SSH key: %w", err)
	}
	if len(given.KnownHosts) == 0 {
		return keys, nil
	}
	if err := trustOnly(keys, given.KnownHosts); err != nil {
		return nil, err
	}
	return keys, nil
}

// usesLockedKey reports whether a Git source is reached over SSH, with a key that has a passphrase.
func usesLockedKey(source Source) bool {
	endpoint, err := transport.NewEndpoint(source.URL)
	if err != nil || endpoint.Protocol != "ssh" {
		return false
	}
	_, err = ssh.ParseRawPrivateKey(source.Credentials.SSHKey)
	var locked *ssh.PassphraseMissingError
	return errors.As(err, &locked)
}

// trustOnly makes a connection check the server's key against knownHosts, in place of the user's own file.
func trustOnly(keys *gitssh.PublicKeys, knownHosts []byte) error {
	// The parser, which knows hashed names and wildcards, reads only files.
	file, err := os.CreateTemp("", "known_hosts")
	if err != nil {
		return err
	}
	// The file holds only public keys, so no harm is done if it cannot be removed.
	defer func() { _ = os.Remove(file.Name()) }()
	_, writeErr := file.Write(knownHosts)
	closeErr := file.Close()
	if err := errors.Join(writeErr, closeErr); err != nil {
		return err
	}
	hosts, err := gitssh.NewKnownHostsDb(file.Name())
	if err != nil {
		return fmt.Errorf("known hosts: %w", err)
	}
	keys.HostKeyCallback = hosts.HostKeyCallback()
	return nil
}
