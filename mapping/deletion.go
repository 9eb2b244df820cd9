package mapping

import "github.com/argobridge/argobridge/mapping/internal/policy"

// Deletion is what deleting an Application does to its objects.
type Deletion string

// The kinds of deletion.
const (
	// DeletionForeground deletes the objects, and waits until they and their dependants have gone.
	DeletionForeground Deletion = "foreground"
	// DeletionBackground deletes the objects, and leaves their dependants to the garbage collector.
	DeletionBackground Deletion = "background"
	// DeletionNonCascading leaves the objects.
	DeletionNonCascading Deletion = "non-cascading"
)

// Finalizers returns what an Application needs in metadata.finalizers to be deleted that way.
func (d Deletion) Finalizers() []string { return policy.Finalizers(string(d)) }
