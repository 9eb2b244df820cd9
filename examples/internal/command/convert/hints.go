package convert

import (
	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/mapping/finding"
)

var hints = cli.Hints{
	BySetting: map[finding.Setting]string{
		finding.SetEntry:                "See --entry.",
		finding.SetVariables:            "See --var NAME=VALUE.",
		finding.SetChartsDir:            "See --charts.",
		finding.SetCapabilities:         "See --kube-version, --api-versions and --from-cluster.",
		finding.SetArgoVersion:          "See --argo-version.",
		finding.SetLimits:               "See --render-memory and --render-timeout.",
		finding.SetGitLocation:          "See --git-url and --git-path.",
		finding.SetGitRevision:          "See --git-revision.",
		finding.SetRoot:                 "See --root.",
		finding.SetClusterNames:         "See --cluster NAMESPACE/SECRET=NAME.",
		finding.SetImpersonation:        "Then give --impersonation.",
		finding.SetPinVersions:          "See --pin-versions.",
		finding.SetFollowVersions:       "See --follow-versions.",
		finding.SetValuesFiles:          "See --values-files.",
		finding.SetWriteCredentials:     "See --write-credentials.",
		finding.SetKeptObjectsProtected: "See --adopt and --kept-objects-protected.",
		finding.SetAccept:               "The flag is --accept.",
		finding.SetFix:                  "The flag is --accept.",
		finding.SetNewFieldsWritten:     "The flag is --new-fields-written.",
	},
	ByCode: map[string]string{
		finding.AbsentAPI:          "See --api-versions and --from-cluster.",
		finding.AmbiguousCluster:   "See --cluster NAMESPACE/SECRET=NAME.",
		finding.DefaultNamespace:   "See --entry and --namespace.",
		finding.EnableHelm:         "--out-dir writes the wrapper and that patch.",
		finding.ForeignSource:      "See --source NAME=DIR.",
		finding.MissingValues:      "See --entry and --from-cluster.",
		finding.OtherCluster:       "See --cluster-name.",
		finding.SecretValues:       "--allow-secret-values allows plain text.",
		finding.UnresolvedVariable: "With --from-cluster, it is read from there.",
		finding.VariableLeft:       "See --var NAME=VALUE, --entry and --literal NAME.",
	},
}
