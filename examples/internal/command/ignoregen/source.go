package ignoregen

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/examples/internal/cli/logins"
	"github.com/argobridge/argobridge/ignoregen/fetch"
)

// sourceFlags say where the chart is and how to get at it.
type sourceFlags struct {
	repo, git, version, digest                string
	username, password                        string
	caFile, certFile, keyFile, registryConfig string
	plainHTTP, passCredentials                bool
}

func (s *sourceFlags) define(flags *pflag.FlagSet) {
	flags.StringVar(&s.repo, "repo", "", "URL of the Helm repository or OCI registry that has the chart")
	flags.StringVar(&s.git, "git", "", "URL of the Git repository that has the chart")
	flags.StringVar(&s.version, "version", "", "version or range; for Git also a branch, tag or commit")
	flags.StringVar(&s.digest, "digest", "", "sha256 digest that the archive or OCI manifest must have")
	flags.StringVar(&s.username, "username", "", "user name for the repository")
	flags.StringVar(&s.password, "password", "", "password for the repository")
	flags.BoolVar(&s.passCredentials, "pass-credentials", false, "send them to every host that the index names")
	flags.StringVar(&s.registryConfig, "registry-config", "", "docker config with registry credentials (default: your own)")
	flags.StringVar(&s.caFile, "ca-file", "", "further CA certificates to trust")
	flags.StringVar(&s.certFile, "cert-file", "", "TLS client certificate")
	flags.StringVar(&s.keyFile, "key-file", "", "key of the TLS client certificate")
	flags.BoolVar(&s.plainHTTP, "plain-http", false, "reach an OCI registry without TLS")
}

func (s *sourceFlags) fetch(ctx context.Context, chart string) (*fetch.Result, error) {
	source, err := s.source(chart)
	if err != nil {
		return nil, err
	}
	registryLogins, err := logins.FromDockerConfig(s.registryConfig)
	if err != nil {
		return nil, err
	}
	// Here it is the user who asks for plain HTTP.
	return fetch.New(fetch.Options{RegistryLogins: registryLogins, LoginsOverPlainHTTP: true}).Fetch(ctx, source)
}

func (s *sourceFlags) source(chart string) (fetch.Source, error) {
	source := fetch.Source{
		Version: s.version, Digest: s.digest, PlainHTTP: s.plainHTTP,
		Credentials: fetch.Credentials{Username: s.username, Password: s.password, PassToOtherHosts: s.passCredentials},
	}
	switch {
	case s.git != "" && s.repo != "":
		return source, errors.New("give --git or --repo, not both")
	case s.git != "":
		source.Kind, source.URL, source.Chart = fetch.Git, s.git, chart
	case strings.HasPrefix(s.repo, "oci://"):
		source.Kind, source.URL, source.Chart = fetch.OCI, s.repo, chart
	case s.repo != "":
		source.Kind, source.URL, source.Chart = fetch.HelmRepository, s.repo, chart
	case strings.HasPrefix(chart, "oci://"):
		source.Kind, source.URL = fetch.OCI, chart
	default:
		source.Kind, source.URL = fetch.Local, chart
	}
	var failures [3]error
	source.Credentials.CA, failures[0] = readIfGiven(s.caFile)
	source.Credentials.ClientCert, failures[1] = readIfGiven(s.certFile)
	source.Credentials.ClientKey, failures[2] = readIfGiven(s.keyFile)
	return source, errors.Join(failures[:]...)
}

func readIfGiven(name string) ([]byte, error) {
	if name == "" {
		return nil, nil
	}
	return os.ReadFile(name)
}
