// Package naming makes the names that a move from Flux to Argo CD needs, each
// valid where it will be used.
//
// Application names end up in clusters and in Git, and a renamed Application
// deletes its workloads. So a given input yields the same name in every release of this package.
package naming

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

// maxLabel is the longest label value. Label tracking writes an Application's name into one.
const maxLabel = 63

// Release returns the name under which Flux installs a HelmRelease, given its
// metadata.name, spec.targetNamespace and spec.releaseName.
func Release(name, targetNamespace, releaseName string) string {
	const limit, kept = 53, 40
	switch {
	case releaseName != "":
		name = releaseName
	case targetNamespace != "":
		name = targetNamespace + "-" + name
	}
	if len(name) <= limit {
		return name
	}
	return name[:kept] + "-" + hash(name)[:limit-kept-1]
}

// Application returns name if it is both an object name and a label value. For
// any other text it returns a readable start of it with a hash of the whole.
func Application(name string) string {
	if len(name) <= maxLabel && objectName.MatchString(name) {
		return name
	}
	return withHash(name, name)
}

// QualifiedApplication returns "namespace-name", fitted as by [Application].
func QualifiedApplication(namespace, name string) string {
	return Application(namespace + "-" + name)
}

// UniqueApplication is [QualifiedApplication] with a hash that tells a-b/c from a/b-c.
func UniqueApplication(namespace, name string) string {
	return withHash(namespace+"-"+name, namespace+"/"+name)
}

// ManagedApplication returns "name-cluster", fitted as by [Application], for a
// principal that holds the Applications of many clusters.
func ManagedApplication(name, cluster string) string {
	return Application(name + "-" + cluster)
}

var (
	objectName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`)
	notInName  = regexp.MustCompile(`[^a-z0-9]+`)
)

func withHash(readable, identity string) string {
	const digits = 8
	stem := strings.TrimLeft(notInName.ReplaceAllString(strings.ToLower(readable), "-"), "-")
	stem = strings.TrimRight(stem[:min(len(stem), maxLabel-digits-1)], "-")
	return strings.TrimPrefix(stem+"-"+hash(identity)[:digits], "-")
}

func hash(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}
