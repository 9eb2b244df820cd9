// Package manifest holds rendered Kubernetes objects as Argo CD sees them.
//
// An [Object] is one decoded document with its [Key]. The key is Argo CD's: an object without a
// namespace gets that of the Application's destination, and a cluster-scoped one loses its own.
// An object's [Role] says whether Argo CD diffs it, runs it as a hook, or does neither in a sync.
//
// Start with [NewParser], and give the one parser every render of a chart. It parses each distinct
// document once, so renders that agree on a document share its objects. That is why an object is
// read-only, and why comparing pointers is a quick test for "the same in every render".
// [Distinct] then leaves the objects that take part in a sync.
//
// YAML is read as Kubernetes reads it, in which an unquoted off is a boolean.
// [Parser.FindRetyped] finds where kustomize, and so Flux, would have read text.
//
// There is no cluster to ask, so the scope is known only for Kubernetes' own kinds, from a list.
// A custom resource is treated as namespaced, and [Object.KnownNamespaced] says that this is a guess.
package manifest
