package naming

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

// maxLabelLength is the longest label value. Label tracking writes an Application's name into one.
const maxLabelLength = 63

// Release returns the name under which Flux installs a HelmRelease, given its
// metadata.name, spec.targetNamespace and spec.releaseName.
func Release(name, targetNamespace, releaseName string) string {
	// Flux cuts a name that is too long for Helm, and fills it up to that length with a hash.
	const (
		maxLength  = 53
		keptLength = 40
		hashLength = maxLength - keptLength - len("-")
	)
	switch {
	case releaseName != "":
		name = releaseName
	case targetNamespace != "":
		name = targetNamespace + "-" + name
	}
	if len(name) <= maxLength {
		return name
	}
	return name[:keptLength] + "-" + hash(name)[:hashLength]
}

// Application returns name if it is both an object name and a label value. For
// any other text it returns a readable start of it with a hash of the whole.
func Application(name string) string {
	if len(name) <= maxLabelLength && objectName.MatchString(name) {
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

// ManagedApplication returns "name-cluster", fitted as by [Application], for a central
// Argo CD, such as the principal of argocd-agent, that holds the Applications of many clusters.
func ManagedApplication(name, cluster string) string {
	return Application(name + "-" + cluster)
}

// Project returns the name for an Argo CD project that stands for a Harness project. It is a valid
// object name and label value: "org-project" if both parts can be read back from that, and otherwise with a hash.
func Project(org, project string) string {
	name := org + "-" + project
	isUnambiguous := !notAlphanumeric.MatchString(org + project)
	if isUnambiguous && Application(name) == name {
		return name
	}
	return UniqueApplication(org, project)
}

var (
	// objectName matches a DNS subdomain of any length.
	objectName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`)
	// notAlphanumeric matches each stretch of anything but lower-case ASCII letters and digits.
	notAlphanumeric = regexp.MustCompile(`[^a-z0-9]+`)
)

// withHash returns a valid name that starts like readable, and ends in a hash of identity.
func withHash(readable, identity string) string {
	const (
		hashLength    = 8
		maxStemLength = maxLabelLength - hashLength - len("-")
	)
	suffix := hash(identity)[:hashLength]
	stem := notAlphanumeric.ReplaceAllString(strings.ToLower(readable), "-")
	stem = strings.TrimLeft(stem, "-")
	stem = stem[:min(len(stem), maxStemLength)]
	stem = strings.TrimRight(stem, "-")
	if stem == "" {
		return suffix
	}
	return stem + "-" + suffix
}

func hash(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}
