package fluxrepo

import (
	"fmt"
	"io"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping"
)

// Options say how to read.
type Options struct {
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Namespace is for objects that have none. Without it they get "default", and a warning.
	Namespace string
	// Variables are for Flux's post-build substitution. They win over the repository's own.
	Variables map[string]string
	// VariablesFor has further ones for single Kustomizations, by their NAMESPACE/NAME. They win over all others.
	VariablesFor map[string]map[string]string
	// AllowSecretValues substitutes variables from Secrets. Without it, a release that uses one is blocked.
	AllowSecretValues bool
	// Sources gives a local directory for a Flux source, by its name, "namespace/name" or URL.
	Sources map[string]string
	// Extra are files that a walk reads first. Their objects stand in for the
	// repository's: decrypted Secrets, say, or ConfigMaps that only the cluster has.
	Extra []string
	// Objects are read after the files, as if they were in one. In a walk they count as Extra.
	Objects []*unstructured.Unstructured
	// Cluster, if set, is the cluster in which Flux runs these objects. It is asked for the status of
	// each HelmRelease, and for the ConfigMaps, Secrets and sources that are absent or encrypted.
	Cluster mapping.Getter
	// Fetcher, if set, gets the remote bases and files of kustomizations. Each one that is not fetched has the finding remote-base.
	Fetcher *fetch.Fetcher
	// Runtime, if set, lets a walk fetch sources and decrypt, as Flux does. The HelmReleases then get no status.
	Runtime Runtime
	// FindOtherEntries makes a walk also build the repository's other clusters, to learn which files they share.
	// Without it, [Set.Removal] takes every file outside the entry for shared. It takes about as long again for each of them.
	FindOtherEntries bool
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (o Options) validate() error {
	for _, name := range jsontree.Keys(o.Variables) {
		if !variableName.MatchString(name) {
			return fmt.Errorf("%q is not a valid name for a variable", name)
		}
	}
	for i, object := range o.Objects {
		if object == nil {
			return fmt.Errorf("object number %d is nil", i+1)
		}
	}
	return nil
}
