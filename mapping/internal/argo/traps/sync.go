package traps

import (
	"cmp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// SyncOptionsField is where an Application has its sync options.
const SyncOptionsField = "/spec/syncPolicy/syncOptions"

// syncOptions are those of Argo CD up to 3.5, with their values. A value that is the default counts as known.
var syncOptions = map[string][]string{
	"ApplyOutOfSyncOnly":          {"true", "false"},
	"ClientSideApplyMigration":    {"true", "false"},
	"CreateNamespace":             {"true", "false"},
	"Delete":                      {"true", "false", "confirm"},
	"FailOnSharedResource":        {"true", "false"},
	"Force":                       {"true", "false"},
	"Prune":                       {"true", "false", "confirm"},
	"PruneLast":                   {"true", "false"},
	"PrunePropagationPolicy":      {"foreground", "background", "orphan"},
	"Replace":                     {"true", "false"},
	"RespectIgnoreDifferences":    {"true", "false"},
	"ServerSideApply":             {"true", "false"},
	"SkipDryRunOnMissingResource": {"true", "false"},
	"Validate":                    {"true", "false"},
}

func (c *applicationCheck) syncPolicy() *argov1.SyncPolicy {
	return cmp.Or(c.spec.SyncPolicy, &argov1.SyncPolicy{})
}

// lacksOption reports whether the Application is sure to go without a sync option.
func (c *applicationCheck) lacksOption(option string) bool {
	options := c.syncPolicy().SyncOptions
	return !options.HasOption(option) && !hasPlaceholder(options...) && !c.mayGain("syncOptions")
}

func (c *applicationCheck) checkSyncPolicy() {
	sync, at := c.syncPolicy(), c.at(SyncOptionsField)
	for i, option := range sync.SyncOptions {
		c.checkSyncOption(jsontree.Index(SyncOptionsField, i), option)
	}
	if len(c.spec.IgnoreDifferences) > 0 && c.lacksOption(argocd.RespectIgnoreDifferences) {
		c.findings.Warn(finding.RulesNotRespected, at,
			"The rules hide differences, but a sync still overwrites those fields, passwords too. If it is to leave them alone, "+
				"add %s; a change to them in Git is then no longer deployed.", argocd.RespectIgnoreDifferences)
	}
	if sync.SyncOptions.HasOption(argocd.Replace) && sync.SyncOptions.HasOption(argocd.ServerSideApply) {
		c.findings.Warn(finding.ConflictingOptions, at,
			"%s wins over %s, so objects are replaced whole. Remove one.", argocd.Replace, argocd.ServerSideApply)
	}
	annotated := &argov1.Application{Annotations: c.object.GetAnnotations()}
	if argocd.AsksForServerSideDiff(annotated) && c.lacksOption(argocd.ServerSideApply) {
		c.findings.Warn(finding.HiddenRemoval, c.at(jsontree.Child("/metadata/annotations", manifest.CompareOptionsAnnotation)),
			"With a server-side diff and client-side apply, a field that leaves the manifests shows as Synced, "+
				"so no sync removes it. Add the sync option %s, or switch the diff off.", argocd.ServerSideApply)
	}
	if sync.Retry != nil && sync.Retry.Limit < 0 && !sync.Retry.Refresh {
		c.findings.Warn(finding.EndlessRetry, c.at("/spec/syncPolicy/retry/limit"),
			"A failed sync is retried for ever with its first values, and never picks up a fix. Give a limit.")
	}
}

func (c *applicationCheck) checkSyncOption(field, option string) {
	name, value, _ := strings.Cut(option, "=")
	if hasPlaceholder(option) || slices.Contains(syncOptions[name], value) {
		return
	}
	hint := "Remove it."
	for known, values := range syncOptions {
		if strings.EqualFold(strings.TrimSuffix(strings.TrimSpace(name), "s"), strings.TrimSuffix(known, "s")) {
			hint = "Write " + known + "=" + strings.Join(values, " or ") + ", in exactly this case."
		}
	}
	if name == "ServerSideDiff" {
		hint = "It belongs in the annotation " + manifest.CompareOptionsAnnotation + "."
	}
	c.findings.Warn(finding.UnknownOption, c.at(field), "Argo CD has no sync option %q, and ignores it. %s", option, hint)
}
