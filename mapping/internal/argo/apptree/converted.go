package apptree

import (
	"cmp"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// RecordOf returns what a conversion has noted about a node. It is empty unless that is in an output directory.
func (t *Tree) RecordOf(n *Node) outdir.Record {
	if dir := filepath.Dir(n.File); filepath.Base(dir) == outdir.Applications && !n.IsSet() {
		if record, err := outdir.ReadRecord(os.DirFS(filepath.Dir(dir)), n.GetName()); err == nil {
			return *record
		}
	}
	return outdir.Record{}
}

// ServerFor returns what renders the Applications of a node. For a converted one, the versions default to those that it was made for.
func (t *Tree) ServerFor(n *Node) (server reposerver.Environment, err error) {
	server, record := t.Server, t.RecordOf(n)
	server.KubeVersion, server.Confidential = cmp.Or(server.KubeVersion, record.KubeVersion), record.Confidential
	if len(server.APIVersions) == 0 {
		server.APIVersions = record.APIVersions
	}
	if record.Format > 0 && server.Argo.Config[argocd.BuildOptionsKey] == "" {
		// The plan has had this file applied, and argocd-cm itself is seldom in such a repository.
		var patch struct{ Data map[string]string }
		_ = outdir.ReadYAML(os.DirFS(filepath.Dir(filepath.Dir(n.File))), outdir.ConfigPatchFile, &patch) // Most need none.
		if options := patch.Data[argocd.BuildOptionsKey]; options != "" {
			argo := *server.Argo
			argo.Config = labels.Merge(argo.Config, labels.Set{argocd.BuildOptionsKey: options})
			server.Argo = &argo
		}
	}
	server.Version, err = argocd.ParseVersion(cmp.Or(t.Settings.ArgoVersion, server.Argo.Version, record.ArgoVersion))
	return server, err
}
