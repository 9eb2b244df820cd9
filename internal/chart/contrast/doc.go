// Package contrast renders one chart in two ways, and says where the results differ. It is
// for the cases in which Argo CD does not render as Flux did, although chart and values are the same:
//
//	               first side             second side
//	[Helms]        Helm 3                 Helm 4
//	[Lookups]      `lookup` finds nothing `lookup` is answered
//	[VendorSuffix] Kubernetes v1.33.4     Kubernetes v1.33.4-gke.1
//
// Both sides get the same stand-ins for random values and the same clock, so a password is not
// a difference by itself. It becomes one when a side reads it from a Secret, or makes its random
// calls in another order. Such a [Difference] is marked as generated, and an ignore rule may keep it.
//
// The second side is rendered only if the first shows that it can differ.
//
// Results name objects and fields, and never hold a value. Nor do errors, except that of the caller's
// own lookup function: a template can quote anything when it fails, so only the place of a failure is told.
// A name or a key that may come from a looked-up Secret is replaced by [Withheld].
package contrast
