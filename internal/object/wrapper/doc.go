// Package wrapper writes the Kustomize directory that inflates a chart and applies
// a HelmRelease's post-renderers and common metadata to it.
//
// Argo CD's Helm source has no post-renderers, so an Application for such a release
// points at this directory, the wrapper. Each post-renderer is a [Layer]. The first is
// the innermost kustomization, which also inflates the chart, and each further one has
// the one before it in its subfolder base. The common metadata is set last, in the outermost.
//
// [Wrapper.Files] gives the files to commit. [Wrapper.Apply] runs the same layers over objects
// that are rendered already, so that they can be analysed as Argo CD will see them.
package wrapper
