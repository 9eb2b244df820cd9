package traps

import (
	"fmt"
	"slices"
	"strconv"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/tracking"
)

// Related is what the checks need of the objects around an Application. It is worked out once for all Applications.
type Related struct {
	// Argo is what the objects show of the installation.
	Argo *argocd.Installation
	// projects has each AppProject with all that it allows. One that is declared more than once is nil.
	projects map[string]*argov1.AppProject
	// firstToWait is the first Application whose sync wave is later than another's, or nil.
	firstToWait *unstructured.Unstructured
	// rendersChildren says of each rendered Application whether it manages others.
	rendersChildren map[*unstructured.Unstructured]bool
	// parents has the names of the Applications that manage another one.
	parents map[string]bool
	// secrets has those with stringData by their name, and all of them under "".
	secrets map[string][]*unstructured.Unstructured
}

// Relate looks through the objects, which may be nil. The installation is the one that they show.
func Relate(objects []*unstructured.Unstructured, argo *argocd.Installation) *Related {
	r := &Related{
		Argo:            argo,
		projects:        map[string]*argov1.AppProject{},
		firstToWait:     firstToWait(objects),
		rendersChildren: map[*unstructured.Unstructured]bool{},
		parents:         map[string]bool{},
		secrets:         map[string][]*unstructured.Unstructured{},
	}
	for _, project := range r.Argo.Projects {
		if _, isRepeated := r.projects[project.Name]; isRepeated {
			r.projects[project.Name] = nil
		} else {
			r.projects[project.Name] = r.Argo.Project(project.Name)
		}
	}
	for _, object := range objects {
		switch kind := object.GetKind(); {
		case kind == "Application":
			r.addParentOf(object)
		case kind == "Secret" && object.Object["stringData"] != nil && object.GetName() != "":
			r.secrets[""] = append(r.secrets[""], object)
			r.secrets[object.GetName()] = append(r.secrets[object.GetName()], object)
		}
	}
	return r
}

// NoteRender replaces the guess of whether an Application manages others.
func (r *Related) NoteRender(application *unstructured.Unstructured, hasChildren bool) {
	r.rendersChildren[application] = hasChildren
}

// Project returns nil for an AppProject that is not known, or is declared more than once.
func (r *Related) Project(name string) *argov1.AppProject { return r.projects[name] }

func firstToWait(objects []*unstructured.Unstructured) *unstructured.Unstructured {
	var inWaves []*unstructured.Unstructured
	var waves []int
	for _, object := range objects {
		text := jsontree.Get[any](object.Object, "metadata", "annotations", argocd.WaveAnnotation)
		if wave, err := strconv.Atoi(fmt.Sprint(text)); err == nil && argocd.Is(object, "Application") {
			inWaves, waves = append(inWaves, object), append(waves, wave)
		}
	}
	if len(waves) == 0 {
		return nil
	}
	earliest := slices.Min(waves)
	if i := slices.IndexFunc(waves, func(wave int) bool { return wave > earliest }); i >= 0 {
		return inWaves[i]
	}
	return nil
}

func (r *Related) addParentOf(application *unstructured.Unstructured) {
	for _, method := range []tracking.Method{tracking.Annotation, tracking.Label} {
		parent, _ := tracking.Config{Method: method}.Read(application)
		if parent.Name != "" && parent.Name != application.GetName() {
			r.parents[parent.Name] = true
		}
	}
}

func (r *Related) stringDataSecrets(name string) []*unstructured.Unstructured { return r.secrets[name] }
