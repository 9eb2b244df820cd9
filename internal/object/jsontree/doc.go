// Package jsontree reads and copies decoded JSON, and spells JSON pointers.
//
// A node is a map[string]any, a []any, or anything else, which counts as a scalar. A pointer
// is a path as in RFC 6901, such as "/spec/ports/0"; the empty one is the root.
//
// Start with [Get], which gives a zero value for whatever is missing or of another type, so
// that a caller needs no check on each level. No function changes the tree that it is given.
package jsontree
