package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/internal/kustomization"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/naming"
	"github.com/argobridge/argobridge/tracking"
)

// Config says what one plugin serves, and shapes its Applications. It stands in the plugin's plugin.yaml.
type Config struct {
	// RepoURL and Revision are the Flux repository and its branch or tag. Entry is the directory that the cluster starts from.
	RepoURL  string `json:"repoURL"`
	Revision string `json:"revision"`
	Entry    string `json:"entry"`
	// File is the path of plugin.yaml in that repository.
	File string `json:"file"`
	// Root is the name of the entry's Application.
	Root string `json:"root"`
	// Projects are the AppProjects that are served. The first is for all that no tenant's service account confines.
	Projects []string `json:"projects"`
	// Sources are further Git or OCI repositories that Argo CD can read. An Application whose Kustomization is built from one of
	// them points there, and so follows its commits. The plugin fetches any other source itself, with Flux's credentials.
	Sources []string `json:"sources,omitempty"`
	// GitSecret is the NAMESPACE/NAME of Flux's Secret for RepoURL. Only the Applications that point elsewhere need it.
	GitSecret string `json:"gitSecret,omitempty"`

	// DefaultServiceAccounts has, for the kinds HelmRelease and Kustomization, the account of an object that names none.
	DefaultServiceAccounts map[string]string `json:"defaultServiceAccounts,omitempty"`
	// AdminServiceAccounts confine nothing. Each is NAMESPACE:NAME.
	AdminServiceAccounts []string `json:"adminServiceAccounts,omitempty"`

	// The rest are as in [mapping.Options].
	ArgoNamespace      string                             `json:"argoNamespace,omitempty"`
	ArgoVersion        string                             `json:"argoVersion,omitempty"`
	Tracking           tracking.Method                    `json:"tracking,omitempty"`
	ManualSync         bool                               `json:"manualSync,omitempty"`
	NoPrune            bool                               `json:"noPrune,omitempty"`
	ServerSideApply    bool                               `json:"serverSideApply,omitempty"`
	QualifyNames       bool                               `json:"qualifyNames,omitempty"`
	ClusterName        string                             `json:"clusterName,omitempty"`
	HarnessEnvironment string                             `json:"harnessEnvironment,omitempty"`
	ExtraRules         []argov1.ResourceIgnoreDifferences `json:"extraRules,omitempty"`
}

// ParseConfig reads the YAML of a Config. A key that it does not know is an error.
func ParseConfig(text string) (config Config, err error) {
	if err := cmp.Or(yamlstream.CheckAliases(text), yaml.UnmarshalStrict([]byte(text), &config)); err != nil {
		return config, fmt.Errorf("the plugin's configuration is not valid: %w", err)
	}
	return config, nil
}

// ReadConfig returns the Config in a plugin.yaml that [Tree.Files] has written.
func ReadConfig(files fs.FS, name string) (Config, error) {
	var manifest struct {
		Spec struct{ Generate struct{ Args []string } }
	}
	if err := outdir.ReadYAML(files, name, &manifest); err != nil {
		return Config{}, err
	}
	args := manifest.Spec.Generate.Args
	if i := slices.Index(args, configFlag); i >= 0 && i+1 < len(args) {
		return ParseConfig(args[i+1])
	}
	return Config{}, fmt.Errorf("%s has no %s among the arguments of its command", name, configFlag)
}

const configFlag = "--config"

// commitID matches a commit, or the digest of an artifact.
var commitID = regexp.MustCompile(`^(?:[0-9a-f]{40}|(?:sha256:)?[0-9a-f]{64})$`)

func (c Config) validate() error {
	switch {
	case c.RepoURL == "" || c.Revision == "" || c.Entry == "" || len(c.Projects) == 0:
		return errors.New("the plugin's configuration needs repoURL, revision, entry and projects")
	case commitID.MatchString(c.Revision):
		// The plugin tells a commit from files that a user has uploaded only by this difference.
		return errors.New("the plugin follows a branch or a tag, and not a commit")
	case c.Root == "" || naming.Application(c.Root) != c.Root:
		return fmt.Errorf("%q is not a valid name for the root Application", c.Root)
	}
	return nil
}

func (c Config) options() mapping.Options {
	opts := mapping.Options{
		ArgoNamespace: c.ArgoNamespace, ArgoVersion: c.ArgoVersion, Tracking: c.Tracking, Project: c.Projects[0], NoPrune: c.NoPrune,
		ServerSideApply: c.ServerSideApply, QualifyNames: c.QualifyNames, ClusterName: c.ClusterName, ExtraRules: c.ExtraRules,
		HarnessEnvironment: c.HarnessEnvironment,
		// No value reaches an Application, the walk has filled in the variables, and tenants get their projects.
		AllowSecretValues: true, LiteralVariables: []string{"*"}, ServiceAccountsEnforced: true, FollowVersions: true,
	}
	if c.ManualSync {
		opts.Sync = mapping.SyncManual
	}
	return opts
}

func (c Config) accounts() kustomization.Accounts {
	return kustomization.Accounts{Defaults: c.DefaultServiceAccounts, Admins: c.AdminServiceAccounts}
}

func isSameRepository(a, b string) bool { return naming.CanonicalURL(a) == naming.CanonicalURL(b) }

func isSameRevision(a, b string) bool {
	short := func(ref string) string {
		return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/tags/")
	}
	return short(a) == short(b)
}

// isOwn reports whether a source is the Flux repository at its revision.
func (c Config) isOwn(url, revision string) bool {
	// HEAD stands for the default branch, whose name is not known.
	isDefault := c.Revision == "HEAD" && (isSameRevision(revision, "main") || isSameRevision(revision, "master"))
	return isSameRepository(url, c.RepoURL) && (isDefault || isSameRevision(revision, c.Revision))
}

func (c Config) lists(url string) bool {
	return slices.ContainsFunc(c.Sources, func(listed string) bool { return isSameRepository(listed, url) })
}
