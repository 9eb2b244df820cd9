package apptree

import (
	"cmp"
	"os"
	"path/filepath"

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
	server.Version, err = argocd.ParseVersion(cmp.Or(t.Settings.ArgoVersion, server.Argo.Version, record.ArgoVersion))
	return server, err
}
