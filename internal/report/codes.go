package report

import (
	"slices"

	"github.com/argobridge/argobridge/mapping/finding"
)

// Codes returns every code, so that a misspelt one in a flag or an annotation is noticed. A test keeps it whole.
func Codes() []string { return slices.Clone(codes) }

var codes = []string{
	finding.AbsentAPI, finding.AgentDegraded, finding.AgentVersion, finding.AmbiguousCluster, finding.AmbiguousValue,
	finding.ApplicationError, finding.AppliedByFlux, finding.ApplyRefused, finding.Approximate, finding.BroadRule,
	finding.BuildFailed, finding.CascadingRoot, finding.CascadingSet, finding.Claimed, finding.Clock,
	finding.ClusterDiffers, finding.ClusterDrift, finding.ConflictingOptions, finding.DefaultNamespace,
	finding.DependencyCycle, finding.DroppedField, finding.DuplicateObject, finding.EmptyVariable, finding.EnableHelm,
	finding.Encrypted, finding.EndlessRetry, finding.ExcludedKind, finding.ExpiringJob, finding.FileKept,
	finding.FloatingVersion, finding.ForbiddenByProject, finding.ForeignSource, finding.FrozenCertificate,
	finding.FrozenChecksum, finding.FrozenList, finding.HelmDiffers, finding.HiddenRemoval, finding.HiddenText,
	finding.HookReruns, finding.HookWaits, finding.IgnoredSetting, finding.ImageMarker, finding.InstallsFlux,
	finding.InstanceLabel, finding.InvalidDestination, finding.InvalidInput, finding.InvalidLabel,
	finding.InvalidManifest, finding.InvalidMapping, finding.InvalidRule, finding.InvalidValues,
	finding.InventoryDiffers, finding.Invisible, finding.KeepPolicy, finding.LargeObject, finding.LoadRestrictor,
	finding.LongName, finding.Lookup, finding.LostPassword, finding.ManifestDiffers, finding.ManyToOne, finding.MappedTwice,
	finding.MissingDependency, finding.MissingKey, finding.MissingLabel, finding.MissingPlugin, finding.MissingRule,
	finding.MissingSource, finding.MissingValues, finding.MixedHooks, finding.NameCollision,
	finding.NeedsServerSideDiff, finding.NewField, finding.NoEntry, finding.NoEquivalent, finding.NoServerSideDiff,
	finding.NotChecked, finding.NotCompared, finding.NotFixed, finding.NotHealthy, finding.NothingToApply,
	finding.NotInGit, finding.NotPushed, finding.NotReady, finding.NotRendered, finding.NotSynced,
	finding.OptionalValues, finding.Orphaned, finding.OtherCluster, finding.OutsideScope, finding.Overlay,
	finding.PlaintextSecret, finding.PodsRestart, finding.PostRenderers, finding.ProxiedService, finding.ReleaseState,
	finding.Remedy, finding.RemoteBase, finding.RenderFailed, finding.RepeatedObject, finding.RepositoryCredentials,
	finding.RollingSync, finding.RulesNotRespected, finding.ScopedLabel, finding.SecretExpression, finding.SecretValues,
	finding.SeveralAgents, finding.SharedFile, finding.SharedObject, finding.SharedOwnership, finding.SharedValue,
	finding.StaleDigest, finding.StaleRule, finding.StepFailed, finding.StillApplied, finding.StillNeeded,
	finding.StringData, finding.SuspendedParent, finding.TemplatedProject, finding.Tenant, finding.UnboundedHook,
	finding.UnknownField, finding.UnknownOption, finding.UnknownParent, finding.UnreachableRepository,
	finding.UnresolvedVariable, finding.UnstableHook, finding.UnstableName, finding.UnstableOrder,
	finding.UnstableShape, finding.Unsteered, finding.UnsupportedSource, finding.UnusedOption, finding.UnwrittenField,
	finding.ValuesDiffer, finding.VariableLeft, finding.VendorSuffix, finding.VersionDiffers, finding.WavesDoNotWait,
	finding.WrongCluster, finding.WrongRoot, finding.WrongState,
}
