package mapping

import (
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/mapping/internal/policy"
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

// GitLocation is the directory of a Git repository in which the output will live.
type GitLocation struct {
	// URL is written without any credentials that it has.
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
	// Without its patch number, a version stands for the newest patch.
	ArgoVersion string
	// Tracking is Argo CD's tracking method; the default is that of ArgoVersion.
	Tracking tracking.Method
	// Project is the AppProject; the default is "default".
	Project string
	// DestinationServer or DestinationName, never both, is the cluster; the default is Argo CD's own.
	DestinationServer, DestinationName string
	// Clusters gives Argo CD's name for the cluster behind a kubeConfig, by the
	// "namespace/name" of its Secret or ConfigMap. The name alone will do if only one namespace has it.
	Clusters map[string]string
	// ClusterName tells this cluster's Applications from those of others in the same Argo CD.
	// It ends the name of each new Application.
	ClusterName string

	Sync SyncMode
	// NoPrune keeps automated sync from deleting objects that leave the chart.
	NoPrune bool
	// KeptObjectsProtected says that the live objects which Flux never deletes get Prune=false before they leave
	// the chart, as package live's Protect sees to. Otherwise an Application that has such an object does not prune.
	// [SyncAdopt] implies it, since the cut-over protects them.
	KeptObjectsProtected bool
	// ServiceAccountsEnforced says that Argo CD syncs as the serviceAccountName of each release that has one.
	// Otherwise such a release is held.
	ServiceAccountsEnforced bool
	// ServerSideApply is for releases whose spec and status do not say. Flux 2.8 and later install that way.
	ServerSideApply bool
	// ExtraRules are ignore rules of your own. An Application gets those that match an object of its chart, as they are.
	ExtraRules []argov1.ResourceIgnoreDifferences
	// NewFieldsWritten says that the generated fields for which an existing Application is held are live by now.
	// It lifts the findings new-field, unwritten-field and shared-value for the fields that this Application
	// lists, and for no field that a further upgrade adds.
	NewFieldsWritten bool

	// QualifyNames starts every new Application's name with the release's namespace.
	QualifyNames bool
	// By default a range or a moving tag is replaced by what runs or, if that is not known, was rendered, since the
	// rules fit only that chart. PinVersions does the same to a branch, and FollowVersions leaves all three as they are.
	PinVersions, FollowVersions bool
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
	// ValuesFiles puts each release's values into a file of its own, with the comments and the order of the
	// original. The Application reads it from Git, as a second source.
	ValuesFiles bool
}

// Validate returns an error if an option is not valid. Every call that takes Options does this first.
func (o Options) Validate() error {
	_, err := o.settings()
	return err
}

func (o Options) settings() (*policy.Settings, error) {
	return policy.NewSettings(policy.Options{
		ArgoNamespace:           o.ArgoNamespace,
		ArgoVersion:             o.ArgoVersion,
		Tracking:                o.Tracking,
		Project:                 o.Project,
		DestinationServer:       o.DestinationServer,
		DestinationName:         o.DestinationName,
		Clusters:                o.Clusters,
		ClusterName:             o.ClusterName,
		NoPrune:                 o.NoPrune,
		KeptObjectsProtected:    o.KeptObjectsProtected,
		ServiceAccountsEnforced: o.ServiceAccountsEnforced,
		FollowVersions:          o.FollowVersions,
		ServerSideApply:         o.ServerSideApply,
		ExtraRules:              o.ExtraRules,
		NewFieldsWritten:        o.NewFieldsWritten,
		QualifyNames:            o.QualifyNames,
		PinVersions:             o.PinVersions,
		AllowSecretValues:       o.AllowSecretValues,
		WriteCredentials:        o.WriteCredentials,
		LiteralVariables:        o.LiteralVariables,
		NoCrossNamespaceRefs:    o.NoCrossNamespaceRefs,
		HarnessEnvironment:      o.HarnessEnvironment,
		ValuesFiles:             o.ValuesFiles,
		Sync:                    string(o.Sync),
		Git:                     policy.Git(o.Git),
	})
}
