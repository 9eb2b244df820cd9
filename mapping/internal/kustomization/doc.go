// Package kustomization projects Flux Kustomizations into Argo CD Applications, and proves each.
//
// An Application points at the user's own directory wherever it can. There are three layouts for
// it: a directory source, Argo CD's kustomize options, and an overlay in the output directory. They
// are not chosen by rules about what each can do. Each is built as Argo CD would build it and
// compared with what Flux applies, and the plainest one that gives the same objects is taken.
// If none does, the nearest is taken, and its differences hold it.
package kustomization
