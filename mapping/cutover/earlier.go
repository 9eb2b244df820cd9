package cutover

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// earlierApplications are those that the directory has from earlier runs.
type earlierApplications struct {
	byFile   map[string]*argov1.Application
	byObject map[finding.Object][]*argov1.Application
}

func (w *writer) earlierApplications() earlierApplications {
	earlier := earlierApplications{
		byFile: map[string]*argov1.Application{}, byObject: map[finding.Object][]*argov1.Application{},
	}
	names, _ := fs.Glob(w.Root.FS(), outdir.ApplicationFile("*")) // The pattern is valid.
	for _, name := range names {
		var application argov1.Application
		// One that cannot be read has been edited, and so is not overwritten either.
		if outdir.ReadYAML(w.Root.FS(), name, &application) != nil {
			continue
		}
		earlier.byFile[name] = &application
		if link, linked := policy.LinkOf(&application); linked {
			earlier.byObject[link] = append(earlier.byObject[link], &application)
		}
	}
	return earlier
}

// mayReplace reports whether a release's files may be written over what the directory has, and says why not.
func (w *writer) mayReplace(release *mapping.Release, key finding.Object, earlier earlierApplications) bool {
	application := release.Application
	name := outdir.ApplicationFile(application.Name)
	for _, other := range earlier.byObject[key] {
		if other.Name != application.Name && argocd.SameCluster(other.Spec.Destination, application.Spec.Destination) {
			w.findings.Fail(finding.FileKept, w.at(outdir.ApplicationFile(other.Name)),
				"The file has the Application of %s for the same cluster, so a second one, %s, was not written. "+
					"Convert with the options and the names that the directory was made with.", key, application.Name)
			return false
		}
	}
	present := earlier.byFile[name]
	if present == nil {
		return true
	}
	switch link, linked := policy.LinkOf(present); {
	case linked && link != key:
		w.findings.Fail(finding.FileKept, w.at(name),
			"The file has the Application of %s, so it was not overwritten with that of %s. "+
				"Convert with the directory's Applications as input.", link, key)
	case w.isFinished(application.Name):
		w.findings.Warn(finding.FileKept, w.at(name),
			"The release has left Flux, so this file is now its only source and was not overwritten. Edit it by hand.")
	case !isRendered(release) && argocd.LosesRules(present, application):
		// Without its rules, the Application's next sync would replace its passwords.
		w.findings.Fail(finding.FileKept, w.at(name),
			"The file has ignore rules that this run, for want of a render, lacks, so it stays as it was. "+
				"Convert again with the chart.")
	case present.Spec.HasMultipleSources() && !application.Spec.HasMultipleSources() && w.isEdited(helmrelease.ValuesFile(application.Name)):
		w.findings.Fail(finding.FileKept, w.at(name),
			"The Application reads %s, which was edited, and this run would have it go without those edits. So it stays as it was. "+
				"Convert with values files, or move the edits into the HelmRelease and delete that file.", helmrelease.ValuesFile(application.Name))
	default:
		return true
	}
	return false
}

func (w *writer) isEdited(name string) bool {
	content, err := w.Root.ReadFile(name)
	_, intact := outdir.ReadStamp(content)
	return err == nil && !intact
}

func (w *writer) isFinished(application string) bool {
	record, err := outdir.ReadRecord(w.Root.FS(), application)
	return err == nil && record.Finished
}

// leftOver returns the manifests that this run does not write, but that still have to be applied.
func (w *writer) leftOver() []string {
	applications, _ := fs.Glob(w.Root.FS(), outdir.ApplicationFile("*")) // The patterns are valid.
	repositories, _ := fs.Glob(w.Root.FS(), outdir.RepositoryFile("*"))
	projects, _ := fs.Glob(w.Root.FS(), outdir.ProjectFile("*"))
	var names []string
	for _, name := range slices.Concat(applications, repositories, projects) {
		content, _ := w.Root.ReadFile(name)
		checksum, _ := outdir.ReadStamp(content)
		isRepository := path.Dir(name) == outdir.Repositories
		switch {
		case w.files[name] != nil || checksum == "":
			continue
		case isRepository && w.isSuperseded(name):
			continue
		case path.Dir(name) == outdir.Applications && !w.kept[name] && !w.isFinished(strings.TrimSuffix(path.Base(name), ".yaml")):
			w.findings.Warn(finding.FileKept, w.at(name),
				"This run has no such release, so the file stays as it was. That is right if the release is moving to "+
					"Argo CD. Delete the file only if its workloads are to go.")
		}
		names = append(names, name)
	}
	return names
}

// isSuperseded reports whether a repository Secret of an earlier run must no longer
// be applied: it has no credentials, and this run has another Secret for its URL.
func (w *writer) isSuperseded(name string) bool {
	var old corev1.Secret
	if w.IsFilled(name) || outdir.ReadYAML(w.Root.FS(), name, &old) != nil {
		return false
	}
	for _, other := range jsontree.Keys(w.files) {
		var secret corev1.Secret
		isSecret := path.Dir(other) == outdir.Repositories && yaml.Unmarshal(w.files[other], &secret) == nil
		if isSecret && repository.URL(&secret) == repository.URL(&old) {
			w.findings.Warn(finding.FileKept, w.at(name),
				"The Secret has no credentials, so it would hide a working Secret, and it is no longer in the kustomization. "+
					"%s takes its place. If you have applied it, fill it or delete it in the cluster too.", other)
			return true
		}
	}
	return false
}
