package convert

import (
	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/mapping/finding"
)

var hints = []cli.Hint{
	{Code: finding.AbsentAPI, Text: "See --api-versions and --from-cluster."},
	{Code: finding.AmbiguousCluster, Text: "See --cluster NAMESPACE/SECRET=NAME."},
	{Code: finding.Approximate, If: "kubeconfig", Text: "See --cluster NAMESPACE/SECRET=NAME."},
	{Code: finding.Approximate, If: "app-of-apps root", Text: "See --root."},
	{Code: finding.Approximate, If: "chart's revision", Text: "See --git-revision."},
	{Code: finding.Approximate, If: "destinationServiceAccounts", Text: "Then give --impersonation."},
	{Code: finding.DefaultNamespace, Text: "See --entry and --namespace."},
	{Code: finding.DuplicateObject, If: "overlays", Text: "See --entry."},
	{Code: finding.EnableHelm, Text: "--out-dir writes the wrapper and that patch."},
	{Code: finding.FloatingVersion, If: "pin its version", Text: "See --pin-versions."},
	{Code: finding.FloatingVersion, If: "ask to follow", Text: "See --follow-versions."},
	{Code: finding.ForeignSource, Text: "See --source NAME=FOLDER."},
	{Code: finding.ImageMarker, If: "Write values files", Text: "See --values-files."},
	{Code: finding.InvalidInput, If: "whole repository", Text: "See --entry."},
	{Code: finding.KeepPolicy, If: "say so", Text: "See --adopt and --kept-objects-protected."},
	{Code: finding.MissingSource, If: "whole repository", Text: "See --entry."},
	{Code: finding.MissingSource, If: "place in Git", Text: "See --from-cluster and --git-url."},
	{Code: finding.MissingValues, Text: "See --entry and --from-cluster."},
	{Code: finding.NewField, If: "convert again", Text: "The flag is --new-fields-written."},
	{Code: finding.NoEquivalent, If: "place in Git", Text: "See --git-url and --git-path."},
	{Code: finding.OtherCluster, Text: "See --cluster-name."},
	{Code: finding.PostRenderers, If: "place in Git", Text: "See --git-url and --git-path."},
	{Code: finding.PostRenderers, If: "branch", Text: "See --git-revision."},
	{Code: finding.RenderFailed, If: "fetched", Text: "See --charts."},
	{Code: finding.RenderFailed, If: "to render", Text: "See --render-memory and --render-timeout."},
	{Code: finding.RenderFailed, If: "Check the values", Text: "See --kube-version, --api-versions and --from-cluster."},
	{Code: finding.RepositoryCredentials, If: "on request", Text: "See --write-credentials."},
	{Code: finding.SecretValues, If: "${", Text: "See --var NAME=VALUE."},
	{Code: finding.SecretValues, Text: "--allow-secret-values allows plain text."},
	{Code: finding.SharedValue, Text: "The flag is --new-fields-written."},
	{Code: finding.StringData, If: "full version", Text: "See --argo-version."},
	{Code: finding.Tenant, If: "without it", Text: "Then give --impersonation, or let the cut-over check it."},
	{Code: finding.UnresolvedVariable, Text: "See --var NAME=VALUE and --from-cluster."},
	{Code: finding.UnwrittenField, Text: "The flag is --new-fields-written."},
	{Code: finding.VariableLeft, Text: "See --var NAME=VALUE, --entry and --literal NAME."},
}
