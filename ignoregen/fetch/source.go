package fetch

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"strings"
)

// Kind is a kind of place that holds charts.
type Kind string

// The kinds of Source.
const (
	Local          Kind = "Local"
	HelmRepository Kind = "HelmRepository"
	OCI            Kind = "OCI"
	Git            Kind = "Git"
)

// Source says where a chart is.
//
//	Kind            URL                     Chart                  Version
//	Local           a directory or an archive  a path in the directory   unused
//	HelmRepository  https://host/path       the chart's name       version or range
//	OCI             oci://host/path         appended to URL        tag, range or digest
//	Git             https:// or ssh://      the chart's directory     branch, tag, range or commit
//
// An empty Version is the newest release, or HEAD. A local source with a Chart
// reads nothing outside its URL, and nothing in a .git directory.
type Source struct {
	Kind    Kind
	URL     string
	Chart   string
	Version string
	// TagPrefix limits a range in Git to the tags that start with it, and is left out when those are compared.
	TagPrefix string
	// Digest, as "sha256:...", pins a chart archive or an OCI manifest.
	// If a Helm repository's index points into a registry, it may be that of either.
	Digest string
	// Files are further files to return: paths from the root of a Git
	// repository or a local directory, or from the root of a packaged chart.
	Files []string
	// Tree, if set, is read in place of the directory of a local source that has a Chart.
	Tree fs.FS `json:"-"`
	// MetadataOnly saves parsing the chart. The result then has its Fingerprint, and a Chart
	// with only Metadata and Raw, which cannot be rendered.
	MetadataOnly bool
	// PlainHTTP reaches an OCI registry without TLS.
	PlainHTTP bool
	// Anonymous sends no credentials: neither the source's, nor those of [Options.RegistryLogins] or of an SSH agent.
	Anonymous bool
	// FetchSubchart, if set, is called in place of [Fetcher.Fetch] for each subchart that a chart in
	// a directory or in Git lacks, and names by a URL or an alias. It can add credentials, or take a local copy.
	FetchSubchart func(ctx context.Context, subchart Source) (*Result, error) `json:"-"`
	// Credentials are left out when a Source is printed or encoded as JSON.
	Credentials Credentials `json:"-"`
}

// Credentials give access to a Source. Passwords and tokens go only to its own host.
type Credentials struct {
	// Username and Password are credentials for HTTP, for a registry or for Git.
	Username, Password string
	// BearerToken serves Git over HTTP.
	BearerToken string
	// DockerConfig is the content of a config.json. Among a host's credentials, the one with the longest
	// matching path is used. Its credential helpers are not run; see [Options.RegistryLogins].
	DockerConfig []byte
	// CA holds PEM certificates to trust besides the system's.
	CA []byte
	// SkipTLSVerify accepts any certificate from the server.
	SkipTLSVerify bool
	// ClientCert and ClientKey are a PEM pair for mutual TLS.
	ClientCert, ClientKey []byte
	// SSHKey is a PEM private key, which Password unlocks. KnownHosts, in
	// OpenSSH's format, defaults to the user's own file.
	SSHKey, KnownHosts []byte
	// PassToOtherHosts sends the password also to a host that a Helm repository's index names.
	PassToOtherHosts bool
}

// String hides the credentials from logs.
func (Credentials) String() string { return "[credentials]" }

// GoString hides them from the %#v verb.
func (c Credentials) GoString() string { return c.String() }

// hasLogin reports whether there is a user name or a password.
func (c Credentials) hasLogin() bool { return c.Username != "" || c.Password != "" }

// forOtherHost keeps only what may go to any host: the CA, which is
// public, and the docker config, which names the host for each of its credentials.
func (c Credentials) forOtherHost() Credentials {
	return Credentials{CA: c.CA, DockerConfig: c.DockerConfig}
}

// withSettledCredentials leaves in Credentials all that may be sent. It moves those of the URL there, so that no error shows them.
func (s Source) withSettledCredentials() (Source, error) {
	if s.Anonymous {
		s.Credentials = Credentials{CA: s.Credentials.CA, SkipTLSVerify: s.Credentials.SkipTLSVerify}
	}
	if s.Kind == Local || !strings.Contains(s.URL, "://") {
		return s, nil
	}
	parsed, err := url.Parse(s.URL)
	if err != nil {
		return s, errors.New("the URL of the chart's source is not valid") // The cause would quote the URL.
	}
	// For SSH the user name is part of the address.
	if parsed.User != nil && parsed.Scheme != "ssh" {
		s.Credentials.Username = parsed.User.Username()
		s.Credentials.Password, _ = parsed.User.Password()
		parsed.User = nil
		s.URL = parsed.String()
	}
	return s, nil
}
