// Package policy holds the decisions that are the same for every Application,
// whatever kind of Flux object it is made from.
//
// A projection turns one Flux object into a [Subject]: an Application, or none,
// and findings. This package then looks at all subjects together. It names
// them ([AssignNames]), orders them ([AssignWaves]), and says whether each may
// sync by itself ([Settings.Automation]).
//
// Names matter most. Argo CD knows a workload by its Application's name, so a
// renamed Application deletes what the old one ran. A name therefore depends
// neither on the order of the input nor on whether another subject is blocked.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/internal/redact"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/tracking"
)

// The values of Options.Sync.
const (
	SyncAutomated = "automated"
	SyncManual    = "manual"
	SyncAdopt     = "adopt"
)

// Git is the place in Git where the output will live.
type Git struct {
	URL, Revision, Path string
}

// Options has the fields of mapping.Options, which documents them.
type Options struct {
	ArgoNamespace           string
	ArgoVersion             string
	Tracking                tracking.Method
	Project                 string
	DestinationServer       string
	DestinationName         string
	Clusters                map[string]string
	ClusterName             string
	Sync                    string
	NoPrune                 bool
	KeptObjectsProtected    bool
	ServiceAccountsEnforced bool
	FollowVersions          bool
	ServerSideApply         bool
	ExtraRules              []argov1.ResourceIgnoreDifferences
	NewFieldsWritten        bool
	QualifyNames            bool
	PinVersions             bool
	AllowSecretValues       bool
	WriteCredentials        bool
	LiteralVariables        []string
	NoCrossNamespaceRefs    bool
	HarnessEnvironment      string
	Git                     Git
	ValuesFiles             bool
	// ForPlugin is not among those. It says that package plugin renders the Application, with all that Flux has at hand.
	ForPlugin bool
}

// Settings are options that are valid, with their defaults filled in.
type Settings struct {
	Options
	argocd.Version
}

// NewSettings fills in the defaults, and returns an error for the first option that is not valid.
func NewSettings(o Options) (*Settings, error) {
	o.ArgoNamespace = cmp.Or(o.ArgoNamespace, "argocd")
	o.ArgoVersion = cmp.Or(o.ArgoVersion, argocd.DefaultVersion)
	o.Project = cmp.Or(o.Project, "default")
	o.Sync = cmp.Or(o.Sync, SyncAutomated)
	// The URL of a CI job's remote often has a token in it, and this one goes into Git.
	o.Git.URL = redact.URLs(o.Git.URL)
	o.Git.Revision = cmp.Or(o.Git.Revision, "HEAD")
	o.Git.Path = path.Clean(strings.TrimLeft(o.Git.Path, "/"))

	argo, err := argocd.ParseVersion(o.ArgoVersion)
	if err != nil {
		return nil, err
	}
	if o.Tracking == "" && !argo.AtLeast(3, 0) {
		o.Tracking = tracking.Label
	}
	if err := o.validate(); err != nil {
		return nil, err
	}
	if o.DestinationName == "" {
		o.DestinationServer = cmp.Or(o.DestinationServer, argocd.InClusterServer)
	}
	return &Settings{Options: o, Version: argo}, nil
}

func (o Options) validate() error {
	switch {
	case o.DestinationServer != "" && o.DestinationName != "":
		return errors.New("give the destination's server or its name, not both")
	case o.Sync != SyncAutomated && o.Sync != SyncManual && o.Sync != SyncAdopt:
		return fmt.Errorf("the sync mode is automated, manual or adopt, not %q", o.Sync)
	case len(validation.IsDNS1123Label(o.ArgoNamespace)) > 0:
		return fmt.Errorf("%q is not a valid name for Argo CD's namespace", o.ArgoNamespace)
	case len(validation.IsDNS1123Subdomain(o.Project)) > 0:
		return fmt.Errorf("%q is not a valid name for a project", o.Project)
	case o.ClusterName != "" && len(validation.IsDNS1123Label(o.ClusterName)) > 0:
		return fmt.Errorf("the cluster name %q cannot end a name: use lower-case letters, digits and dashes", o.ClusterName)
	case o.PinVersions && o.FollowVersions:
		return errors.New("versions are either pinned or followed, not both")
	case o.ValuesFiles && o.Git.URL == "":
		return errors.New("values files need the place in Git where the output will live")
	case !fs.ValidPath(o.Git.Path):
		return fmt.Errorf("the Git path %q leads out of the repository", o.Git.Path)
	}
	for i, extra := range argocd.RuleSet(o.ExtraRules) {
		if err := extra.Validate(); err != nil {
			return fmt.Errorf("extra rule number %d: %w", i+1, err)
		}
	}
	return tracking.Config{Method: o.Tracking}.Validate()
}
