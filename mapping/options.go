package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argobridge/argobridge/tracking"
)

// SyncMode says how an Application syncs.
type SyncMode string

// The sync modes.
const (
	// SyncAutomated, the default, syncs and prunes by itself once that is known to be safe.
	SyncAutomated SyncMode = "automated"
	// SyncManual never syncs by itself.
	SyncManual SyncMode = "manual"
	// SyncAdopt takes over live objects safely: manual sync, no prune, no replace and no finalizer.
	SyncAdopt SyncMode = "adopt"
)

// GitLocation is the folder of a Git repository in which the output will live.
type GitLocation struct {
	URL string
	// Revision defaults to HEAD.
	Revision string
	// Path is from the repository's root.
	Path string
}

// Options shape the Applications. The zero value suits a default install of Argo CD 3.1 or later.
type Options struct {
	// ArgoNamespace is where the Applications go; the default is "argocd".
	ArgoNamespace string
	// ArgoVersion picks the forms that this Argo CD understands, from "2.14"; the default is "3.4".
	ArgoVersion string
	// Tracking is Argo CD's tracking method; the default is that of ArgoVersion.
	Tracking tracking.Method
	// Project is the AppProject; the default is "default".
	Project string
	// DestinationServer or DestinationName, never both, is the cluster; the default is Argo CD's own.
	DestinationServer, DestinationName string
	// Clusters gives Argo CD's name for the cluster behind a kubeConfig, by the
	// name, or the "namespace/name", of its Secret or ConfigMap.
	Clusters map[string]string

	Sync SyncMode
	// NoPrune keeps automated sync from deleting objects that leave the chart.
	NoPrune bool
	// ServerSideApply is for releases that do not say: Flux 2.8 and later install that way.
	ServerSideApply bool

	// QualifyNames starts every new Application's name with the release's namespace.
	QualifyNames bool
	// PinVersions replaces a range, a moving tag or a branch by what was rendered.
	PinVersions bool
	// AllowSecretValues writes values from Secrets into the Application, as plain text.
	AllowSecretValues bool
	// WriteCredentials copies a source's credentials into its repository Secret.
	WriteCredentials bool
	// LiteralVariables are the names for which ${NAME} in the input is meant as it stands; "*" is all.
	LiteralVariables []string
	// NoCrossNamespaceRefs blocks a release whose source is in another namespace.
	NoCrossNamespaceRefs bool

	// HarnessEnvironment, if set, labels each Application for Harness: with this
	// environment, and with a service that is named after the Application. Both are made valid.
	HarnessEnvironment string

	// Git allows Kustomize wrappers, which post-renderers and common metadata need.
	Git GitLocation
}

const inClusterServer = "https://kubernetes.default.svc"

// settings are Options that have been checked, with their defaults filled in.
type settings struct {
	Options
	// lookup spares a Getter from being called by several releases at once.
	lookup sync.Mutex
	argo   *version.Version
}

func (o Options) settle() (*settings, error) {
	o.ArgoNamespace, o.Project = cmp.Or(o.ArgoNamespace, "argocd"), cmp.Or(o.Project, "default")
	o.Sync = cmp.Or(o.Sync, SyncAutomated)
	o.Git.Revision, o.Git.Path = cmp.Or(o.Git.Revision, "HEAD"), path.Clean(strings.TrimLeft(o.Git.Path, "/"))
	argo, err := version.ParseGeneric(cmp.Or(o.ArgoVersion, "3.4"))
	switch {
	case err != nil || argo.LessThan(version.MajorMinor(2, 14)) || argo.Major() > 3:
		return nil, fmt.Errorf("the Argo CD version is from 2.14 to 3.x, not %q", o.ArgoVersion)
	case o.DestinationServer != "" && o.DestinationName != "":
		return nil, errors.New("give the destination's server or its name, not both")
	case o.Sync != SyncAutomated && o.Sync != SyncManual && o.Sync != SyncAdopt:
		return nil, fmt.Errorf("the sync mode is automated, manual or adopt, not %q", o.Sync)
	case len(validation.IsDNS1123Label(o.ArgoNamespace)) > 0:
		return nil, fmt.Errorf("%q is not a valid name for Argo CD's namespace", o.ArgoNamespace)
	case len(validation.IsDNS1123Subdomain(o.Project)) > 0:
		return nil, fmt.Errorf("%q is not a valid name for a project", o.Project)
	case !fs.ValidPath(o.Git.Path):
		return nil, fmt.Errorf("the Git path %q leads out of the repository", o.Git.Path)
	}
	if o.Tracking == "" && argo.Major() < 3 {
		o.Tracking = tracking.Label
	}
	if err := (tracking.Config{Method: o.Tracking}).Validate(); err != nil {
		return nil, err
	}
	if o.DestinationName == "" {
		o.DestinationServer = cmp.Or(o.DestinationServer, inClusterServer)
	}
	return &settings{Options: o, argo: argo}, nil
}

// since reports whether the target is Argo CD 3.minor or later.
func (s *settings) since(minor uint) bool {
	return s.argo.AtLeast(version.MajorMinor(3, minor))
}

// dropsStringData reports whether the target is known to have Argo CD issue 29644.
func (s *settings) dropsStringData() bool {
	minor, patch := s.argo.Minor(), s.argo.Patch()
	return s.argo.Major() == 3 && (minor == 3 && patch >= 13 || minor == 4 && patch >= 5 || minor >= 5)
}
