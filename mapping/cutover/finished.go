package cutover

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// A release that has finished its cut-over is no longer in the input. This file keeps what it needs in the files that all releases share.

// hasFinished reports whether any release of the directory has left Flux.
func (w *writer) hasFinished() bool {
	names, _ := fs.Glob(w.Root.FS(), outdir.ApplicationFile("*")) // The pattern is valid.
	return slices.ContainsFunc(names, func(name string) bool { return w.isFinished(strings.TrimSuffix(path.Base(name), ".yaml")) })
}

// withFinished returns the migration with the root and the projects that those releases need too, and the keys for argocd-cm.
func (w *writer) withFinished(m Migration) (Migration, map[string]string) {
	config := m.ArgoCDConfig()
	if !w.hasFinished() {
		return m, config
	}
	var root argov1.Application
	if m.Root != nil && outdir.ReadYAML(w.Root.FS(), outdir.RootFile, &root) == nil && outdir.PowersOf(m.Root).Automated == nil {
		if powers := outdir.PowersOf(&root); powers.Automated != nil {
			m.Root = m.Root.DeepCopy()
			outdir.Powers{Automated: powers.Automated}.GiveTo(m.Root)
		}
	}
	m.Projects = slices.Clone(m.Projects)
	for i, project := range m.Projects {
		var earlier argov1.AppProject
		if outdir.ReadYAML(w.Root.FS(), outdir.ProjectFile(project.Name), &earlier) == nil {
			m.Projects[i] = allowingToo(project, earlier.Spec)
		}
	}
	var patch struct{ Data map[string]string }
	_ = outdir.ReadYAML(w.Root.FS(), outdir.ConfigPatchFile, &patch) // Without the file, nothing was needed.
	return m, withEarlierConfig(config, patch.Data)
}

func allowingToo(project *argov1.AppProject, earlier argov1.AppProjectSpec) *argov1.AppProject {
	project = project.DeepCopy()
	spec := &project.Spec
	spec.SourceRepos = slices.Compact(slices.Sorted(slices.Values(slices.Concat(spec.SourceRepos, earlier.SourceRepos))))
	for _, destination := range earlier.Destinations {
		if !slices.ContainsFunc(spec.Destinations, func(d argov1.ApplicationDestination) bool { return argocd.SameCluster(d, destination) }) {
			spec.Destinations = append(spec.Destinations, destination)
		}
	}
	return project
}

func withEarlierConfig(config, earlier map[string]string) map[string]string {
	joined := map[string]string{}
	maps.Copy(joined, earlier)
	maps.Copy(joined, config)
	needs := func(option string) bool {
		return strings.Contains(config[argocd.BuildOptionsKey]+" "+earlier[argocd.BuildOptionsKey], option)
	}
	if options := slices.DeleteFunc([]string{"--enable-helm", noLoadRestrictor}, func(o string) bool { return !needs(o) }); len(options) > 0 {
		joined[argocd.BuildOptionsKey] = strings.Join(options, " ")
	}
	return joined
}
