// Package differential holds our renderer and our generators against Argo CD's own code, which starts programs or needs
// a cluster and so cannot be called in their place. The script internal/e2e/differential runs its tests.
package differential
