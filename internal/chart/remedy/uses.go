package remedy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// use is one place at which an object refers to a Secret.
type use struct {
	reader *manifest.Object
	secret manifest.Key
	// keys are those that it names. There are none if it reads the whole Secret.
	keys []string
	// variable or volume is the name of what it fills, if it fills one of these.
	variable, volume string
	// position tells apart the Secrets that fill one volume together, or all variables of a container.
	position int
}

func secretKey(namespace, name string) manifest.Key {
	return manifest.Key{Kind: "Secret", Namespace: namespace, Name: name}
}

func isSecret(key manifest.Key) bool { return key.Is("", "Secret") }

// findUses goes by the names of fields, so that it also finds the references in custom resources.
func findUses(objects []*manifest.Object) []use {
	var uses []use
	for _, object := range objects {
		if isSecret(object.Key) || isCertificate(object) || object.Kind == "CustomResourceDefinition" {
			continue
		}
		uses = appendUses(uses, use{reader: object}, "", object.Content)
	}
	return uses
}

// appendUses adds the uses in a node that stands under a key. The given use has what is known from further out.
func appendUses(uses []use, u use, key string, node any) []use {
	for i, item := range jsontree.Get[[]any](node) {
		switch key {
		case "sources", "envFrom":
			u.position = i
		case "env":
			u.variable = jsontree.Get[string](item, "name")
		case "volumes":
			u.volume = jsontree.Get[string](item, "name")
		}
		uses = appendUses(uses, u, key, item)
	}
	fields := jsontree.Get[map[string]any](node)
	name := jsontree.Get[string](fields, "secretName")
	if strings.Contains(strings.ToLower(key), "secret") && key != "imagePullSecrets" {
		name = cmp.Or(name, jsontree.Get[string](fields, "name"))
	}
	if name != "" {
		u.secret = secretKey(u.reader.Namespace, name)
		for _, holder := range append([]any{fields}, jsontree.Get[[]any](fields, "items")...) {
			if named := jsontree.Get[string](holder, "key"); named != "" {
				u.keys = append(u.keys, named)
			}
		}
		return append(uses, u)
	}
	for _, child := range jsontree.Keys(fields) {
		uses = appendUses(uses, u, child, fields[child])
	}
	return uses
}

// containersOf returns the containers of an object's Pods, with the init containers or without.
func containersOf(object *manifest.Object, withInit bool) []any {
	podSpec, _ := jsontree.Lookup(object.Content, jsontree.Split(object.PodTemplate()+"/spec")...)
	containers := jsontree.Get[[]any](podSpec, "containers")
	if withInit {
		return slices.Concat(containers, jsontree.Get[[]any](podSpec, "initContainers"))
	}
	return containers
}

// mentionedFiles returns the names of the files that the containers mention within the volume of a use.
// It also reports whether those are all that they can read, because each is mounted by itself.
func (u use) mentionedFiles() (files []string, areAll bool) {
	mountsFolder := false
	for _, container := range containersOf(u.reader, true) {
		for _, mount := range jsontree.Get[[]any](container, "volumeMounts") {
			if jsontree.Get[string](mount, "name") != u.volume {
				continue
			}
			if subPath := jsontree.Get[string](mount, "subPath"); subPath != "" {
				files = append(files, subPath)
				continue
			}
			mountsFolder = true
			folder := strings.TrimRight(jsontree.Get[string](mount, "mountPath"), "/") + "/"
			for _, rest := range strings.Split(fmt.Sprint(container), folder)[1:] {
				if file := fileName.FindString(rest); file != "" {
					files = append(files, file)
				}
			}
		}
	}
	return files, len(files) > 0 && !mountsFolder
}

// fileName matches a key of a Secret at the start of a string.
var fileName = regexp.MustCompile(`^[\w.-]*\w`)

func isCertificate(object *manifest.Object) bool { return object.Is("cert-manager.io", "Certificate") }

// isIssued reports whether cert-manager makes the Secret for one of the trial's objects.
func (t *trial) isIssued(secret manifest.Key) bool {
	return slices.ContainsFunc(t.objects, func(o *manifest.Object) bool {
		name := jsontree.Get[string](o.Content, "spec", "secretName")
		return isCertificate(o) && secretKey(o.Namespace, name) == secret
	})
}

// isSupplied reports whether a Secret comes from outside the chart, and did not do so in the first trial.
func (t *trial) isSupplied(secret manifest.Key, first *trial) bool {
	wasUsed := slices.ContainsFunc(first.uses, func(u use) bool { return u.secret == secret })
	wasSupplied := wasUsed && first.object(secret) == nil
	return t.object(secret) == nil && !wasSupplied
}
