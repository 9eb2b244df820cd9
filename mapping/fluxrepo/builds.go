package fluxrepo

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/builder"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// Build is what one Flux Kustomization applies. Its objects belong to the Set and must not be changed.
type Build struct {
	// Kustomization is the object with its spec, as its parent applies it.
	// It is nil for an entry directory that no Kustomization in the repository describes.
	Kustomization *unstructured.Unstructured
	// Parent is the Kustomization that applies this one. It is zero for the entry, and for
	// the children of an entry that no Kustomization describes.
	Parent types.NamespacedName
	// KubeConfig is the Secret or ConfigMap that leads to the cluster which gets the objects.
	// It is zero for the cluster that is bootstrapped from the entry.
	KubeConfig types.NamespacedName
	// Source is where the files come from, and Path is the directory in it.
	Source finding.Object
	Path   string
	// Location is where that directory is on disk and in Git. It is zero if the build has failed.
	Location Location
	// Failed is set if there are no objects because the source is not at hand, or does not build.
	// The Set's findings say which.
	Failed bool
	// Findings are about what the build has left out, such as a remote base or a broken file.
	Findings []finding.Finding
	// AfterReleases and AfterKustomizations have to be ready first, by its own dependsOn or by that of a parent.
	AfterReleases, AfterKustomizations []types.NamespacedName
	// GivenVariables are those that its objects use, and that come from the options or the cluster. None is a Secret's.
	GivenVariables map[string]string
	// Objects are in kustomize's order, with their variables substituted and the common metadata added.
	Objects []Applied
}

// Applied is one object of a [Build]. A variable whose value is unknown or withheld
// stands in it as ${NAME}, and the origin has a finding for it.
type Applied struct {
	Object *unstructured.Unstructured
	Origin mapping.Origin
	// Unsubstituted is the object as kustomize has built it, before the variables and the common metadata.
	Unsubstituted *unstructured.Unstructured
}

// Location says where the files of a [Build] are. For an ExternalArtifact, that is where they were copied from.
type Location struct {
	// Source is the Flux source that has them. It is zero if nothing in the repository names one.
	Source finding.Object
	// Folder is the local copy of that source, and Path is from its top. Folder is empty after [WalkFS].
	Folder, Path string
	// Own is set if the source is the repository that was walked. Remote is then where that was cloned from, if it says.
	Own    bool
	Remote string
	// Scanned has, from Path, the files and the directories that Flux applies for want of a kustomization file.
	Scanned []string
}

// locate goes by the first file, since an artifact can have a directory under another name than its source has.
func (w *walker) locate(k *kustomization, files *source.Tree) Location {
	dir := source.Clean(k.spec.Path)
	location := Location{Path: dir, Scanned: k.build.Scanned}
	names := files.Under(dir)
	if top := builder.KustomizationIn(files, dir); top != "" {
		names = []string{top}
	}
	if len(names) > 0 {
		first := files.Files[names[0]]
		location.Folder = first.Folder
		location.Path = path.Clean(strings.TrimSuffix(first.Name, strings.TrimPrefix(names[0], dir+"/")))
	}
	from := k.sourceKey()
	if k.entry == nil || from.Kind == externalArtifactKind {
		from = w.sourceIn[location.Folder]
	}
	location.Source, location.Own = from.ref(), location.Folder == ownFolder
	if location.Own {
		location.Folder = w.sources.root
	}
	if location.Own && len(w.sources.remotes) > 0 {
		location.Remote = w.sources.remotes[0]
	}
	return location
}

// Builds returns a Build for each Kustomization that a walk has met: the entry's
// first, and parents before their children. After [Read] there are none.
func (s *Set) Builds() []Build {
	builds := make([]Build, len(s.walked))
	for i, k := range s.walked {
		build := Build{
			KubeConfig: k.kubeConfig(),
			Path:       source.Clean(k.spec.Path),
			Failed:     k.build == nil || k.failure != nil,
			Location:   k.location, AfterReleases: k.waits, AfterKustomizations: k.needs, GivenVariables: k.given,
		}
		if k.build != nil {
			build.Findings = k.build.Findings
		}
		if k.entry != nil {
			build.Kustomization, build.Source = k.entry.object, k.sourceKey().ref()
		}
		if k.parent != nil {
			build.Parent = k.parent.key.namespacedName()
		}
		for _, e := range k.applied {
			build.Objects = append(build.Objects, e.asApplied())
		}
		builds[i] = build
	}
	return builds
}

func (e *entry) asApplied() Applied {
	origin := e.origin
	for _, f := range e.inMetadata {
		f.Object, f.File, f.Line = e.key().ref(), origin.File, e.at(f.Field).Line()
		origin.Findings = append(slices.Clone(origin.Findings), f)
	}
	built := &unstructured.Unstructured{Object: jsontree.Get[map[string]any](e.built.Value)}
	return Applied{Object: e.object, Origin: origin, Unsubstituted: built}
}
