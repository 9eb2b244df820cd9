// Package apptree finds the Applications that Argo CD gets from a repository.
//
// It starts at the roots, and follows each render to the Applications and ApplicationSets in it, to any depth. A root
// is a file, a kustomization or a chart that nothing else renders, since a person or another tool applies it.
// A file that a render includes counts only as it comes out of that render.
//
// An [Input] gives the [Tree] of the working directory, and that of a base revision. Only what may hold Argo CD's
// own objects is rendered for it, so a tree is far cheaper than a check.
package apptree
