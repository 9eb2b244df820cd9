package fluxrepo

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// Removal says how to make Flux stop applying one object to one cluster, and nothing else.
type Removal struct {
	// Kustomization is the one that applies the object. It is zero if that is not known.
	Kustomization types.NamespacedName
	// SharedWith lists the repository's other entries that use the object's file, or may.
	// It is known only after a walk with [Options].FindOtherEntries.
	SharedWith []string
	// File is the file to change, from the repository's top, and Instruction says how.
	// If no edit is shown to be safe, Instruction says that instead.
	File        string
	Instruction string
	// Patch, unless it is empty, is the list item to add to the patches that Instruction names.
	Patch string
}

// Removal returns the edit that takes a Flux object of the Set out of Git for this cluster.
// Where a file serves other clusters or other objects too, that is a patch in a file which does not.
func (s *Set) Removal(object *unstructured.Unstructured) Removal {
	e := s.entries[keyOf(object)]
	if e == nil || e.origin.File == "" || e.object.GetUID() != "" {
		return Removal{Instruction: notWalked}
	}
	removal := Removal{File: e.origin.File, SharedWith: s.sharing.usersOf(e.origin.File)}
	switch {
	case e.generator != nil && (e.generator.parent == nil || s.mayBeShared(e.origin.File)):
		removal.Instruction = "No edit is known to be safe, since other clusters may have " + asDeclared(e.generator) +
			" too. For this cluster alone, it has to stop generating this one object."
	case e.generator != nil:
		removal.Instruction = "Change " + asDeclared(e.generator) + " so that it no longer generates this one object."
	case e.parent == nil:
		removal.Instruction = notWalked
	case !s.mayBeShared(e.origin.File) && s.timesDeclared(e) == 1:
		removal.Kustomization, removal.Instruction = e.parent.key.namespacedName(), instructionToDelete(e)
	default:
		removal.Kustomization = e.parent.key.namespacedName()
		s.placePatch(&removal, e.parent, map[string]any{"patch": patchToDelete(e)})
	}
	return removal
}

const notWalked = "No edit is known to be safe, since it is not known which clusters apply the object, and a removal " +
	"uninstalls it from each. Convert from this cluster's entry to get one, or remove the object for this cluster alone."

// mayBeShared reports whether another cluster may apply a file. Unless they were looked for, any outside the entry may be.
func (s *Set) mayBeShared(file string) bool {
	if s.sharing != nil {
		return len(s.sharing.usersOf(file)) > 0
	}
	entry := source.Clean(s.walked[0].spec.Path)
	return entry != "." && !strings.HasPrefix(file, entry+"/")
}

// asDeclared names an object as its file does. A line would not do, since one edit moves the lines of the next.
func asDeclared(e *entry) string {
	namespace, name := e.key().namespace, e.key().name
	if e.built != nil && e.built.Declaration != nil {
		namespace, name = e.built.Declaration.Namespace, e.built.Declaration.Name
	}
	return "the " + finding.Object{Kind: e.key().Kind, Namespace: namespace, Name: name}.String()
}

func instructionToDelete(e *entry) string {
	switch listedIn := e.parent.build.ListedIn[e.origin.File]; {
	case !e.built.Alone:
		return "Remove " + asDeclared(e) + ", and any patch for it. Leave the file's other objects."
	case listedIn != "":
		return "Delete the file, its line in " + listedIn + ", and any patch for it."
	}
	// Flux fails if a Kustomization's directory has gone, and then never gets to prune.
	return "Delete the file. If it is the last in its directory, leave an empty file .keep there."
}

// timesDeclared counts the objects of this cluster that come from the same document as e.
func (s *Set) timesDeclared(e *entry) int {
	count := 0
	for _, k := range s.walked {
		for _, other := range k.applied {
			if fromSameDocument(e, other) {
				count++
			}
		}
	}
	return count
}

func fromSameDocument(a, b *entry) bool {
	if a.built.Declaration == nil || b.built.Declaration == nil {
		return a == b
	}
	return a.built.Declaration == b.built.Declaration
}

// patchToDelete returns a patch that names its one object itself. Kustomize fails if such a
// patch fits two objects or none, where a target would quietly delete both.
func patchToDelete(e *entry) string {
	metadata := jsontree.Get[map[string]any](e.built.Value, "metadata")
	name, namespace := metadata["name"], jsontree.Get[string](metadata, "namespace")
	// A patch runs before its kustomization sets names and namespaces, and also finds an object by its first name.
	twice := slices.ContainsFunc(e.parent.applied, func(other *entry) bool {
		return other != e && fromSameDocument(e, other)
	})
	if declared := e.built.Declaration; declared != nil && !twice {
		name, namespace = declared.Name, declared.Namespace
	}
	metadata = map[string]any{"name": name}
	if namespace != "" {
		metadata["namespace"] = namespace
	}
	return yamlText(map[string]any{
		"$patch": "delete", "apiVersion": e.object.GetAPIVersion(), "kind": e.key().Kind, "metadata": metadata,
	})
}

// placePatch finds the nearest place for a patch that only one Kustomization of this cluster uses.
func (s *Set) placePatch(removal *Removal, k *kustomization, patch map[string]any) {
	switch {
	case k.topFile != "" && s.servesOnly(k, k.topFile):
		removal.File = k.topFile
		removal.Instruction += "Add this to the list patches."
	case k.entry == nil:
		removal.File = k.spec.Path
		removal.Instruction += "Give this directory a kustomization.yaml that lists its files, " +
			"with this in the list patches."
	case k.declared == nil:
		removal.File = k.entry.origin.File
		removal.Instruction += "Add this to spec.patches of " + asDeclared(k.entry) +
			", in whatever makes that Kustomization, and for no other that it makes."
	case k.parent == nil || !s.mayBeShared(k.declared.origin.File) && s.timesDeclared(k.declared) == 1:
		removal.File = k.declared.origin.File
		removal.Instruction += "Add this to spec.patches of " + asDeclared(k.declared) + "."
	default:
		// A patch that made the list would overwrite the patch for another release, and so bring that one back.
		if jsontree.Get[any](k.declared.object.Object, "spec", "patches") == nil {
			removal.Instruction += "First give " + asDeclared(k.declared) + " in " + k.declared.origin.File +
				" an empty list spec.patches, which changes no cluster. "
		}
		s.placePatch(removal, k.parent, patchToAddPatch(k, patch))
		return
	}
	removal.Patch = yamlText([]any{patch})
}

// servesOnly reports whether a kustomization file is built for nothing but one Kustomization.
func (s *Set) servesOnly(k *kustomization, file string) bool {
	return !s.mayBeShared(file) && !slices.ContainsFunc(s.walked, func(other *kustomization) bool {
		return other != k && other.build != nil && other.build.Kustomizations[file]
	})
}

// patchToAddPatch returns a patch for a parent, which adds a patch to its child Kustomization.
func patchToAddPatch(child *kustomization, patch map[string]any) map[string]any {
	operation := map[string]any{"op": "add", "path": "/spec/patches/-", "value": patch}
	name := child.key.name
	if declared := child.declared.built.Declaration; declared != nil {
		name = declared.Name
	}
	// The name in a target is a pattern.
	target := map[string]any{
		"group": kustomizeGroup, "kind": child.key.Kind, "name": strings.ReplaceAll(name, ".", `\.`),
	}
	if built := jsontree.Get[string](child.declared.built.Value, "metadata", "namespace"); child.hasNamesake() {
		target["namespace"] = built
	}
	return map[string]any{"target": target, "patch": yamlText([]any{operation})}
}

func (k *kustomization) hasNamesake() bool {
	return slices.ContainsFunc(k.parent.children, func(other *kustomization) bool {
		return other != k && other.key.name == k.key.name
	})
}

func yamlText(value any) string {
	text, _ := yamlstream.Marshal(value) // It is maps, lists and strings.
	return string(text)
}
