package cutover

import (
	_ "embed"
	"errors"
	"io/fs"
	"path"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/mapping/plugin"
)

//go:embed plan_plugin.md.tmpl
var pluginPlanTemplate string

// gatherForPlugin adds the files of a migration to the plugin.
func (w *writer) gatherForPlugin(m Migration) error {
	if names, _ := fs.Glob(w.Root.FS(), outdir.ApplicationFile("*")); len(names) > 0 {
		return errors.New("the output directory has plain Applications; choose another one for the plugin")
	}
	earlier, err := outdir.ReadPluginRecord(w.Root.FS())
	if err != nil {
		return err
	}
	recorder, record := newRecorder(m), outdir.PluginRecord{Format: outdir.Format}
	var moves []move
	for i, node := range m.plugin.nodes {
		outcome := node.Decided()
		if outcome.Application == nil {
			continue
		}
		own := recorder.recordOnPlugin(node)
		own.Finished = slices.ContainsFunc(earlier.Moves, func(old outdir.PluginMove) bool {
			return old.Record.Finished && old.Record.Object() == own.Object()
		})
		if i == 0 && own.Finished {
			m.Root = node.Application
		}
		outcome.Application = forGit(outcome.Application)
		moves = append(moves, move{Release: outcome, Record: own})
		record.Moves = append(record.Moves, outdir.PluginMove{Application: outcome.Application, Record: own})
	}

	if w.files, err = m.sharedFiles(); err != nil {
		return err
	}
	for name, content := range m.plugin.files {
		w.files[path.Join(outdir.Plugin, name)] = content
	}
	w.files[outdir.PluginRecordFile] = record.Marshal()
	if err := errors.Join(w.files.addYAML(outdir.ConfigPatchFile, map[string]any{"data": m.ArgoCDConfig()}),
		w.guardCredentials(m)); err != nil {
		return err
	}
	w.reportLogins()
	w.files[planFile], err = m.plan(moves, nil, m.ArgoCDConfig())
	return err
}

// forGit takes out the digest of a release's inputs, which can be made from the values of Secrets. The parent adds it.
func forGit(application *argov1.Application) *argov1.Application {
	application = policy.Disarmed(application)
	source := application.Spec.GetSource().Plugin
	source.Parameters = slices.DeleteFunc(source.Parameters, func(p argov1.ApplicationSourcePluginParameter) bool {
		return p.Name == argocd.InputsParameter
	})
	return application
}

func (r *recorder) recordOnPlugin(node *plugin.Node) *outdir.Record {
	key := types.NamespacedName{Namespace: node.Namespace, Name: node.Name}
	kind, object := policy.KustomizationKind, r.builds[key].Kustomization
	if node.Kind == policy.HelmReleaseKind {
		kind, object = "", r.helmReleases[key]
	}
	record := r.newRecord(kind, node.Decided())
	record.OnPlugin, record.RenderedBy, record.Adopted = true, node.Parent, r.powersOf(node.Decided().Application)
	record.InstallsFlux = finding.Has(node.Findings, finding.InstallsFlux)
	if c := node.Chart; c != nil {
		record.ReleaseName, record.StorageNamespace, record.Confidential = c.ReleaseName, c.StorageNamespace, c.Confidential
	}
	if object != nil {
		r.addPlaceInGit(record, object)
	}
	if kind != "" {
		r.endWithItself(record)
	}
	// The plugin renders from these files, so none leaves Git.
	record.Removal, record.Dependants = outdir.Edit{Instruction: "Leave it in Git, where the plugin reads it, and start that one too."}, nil
	return record
}
