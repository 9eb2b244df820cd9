// Package tracking reads and writes the marks that say whose a Kubernetes object is.
// It needs no running Argo CD, and imports none of its code.
//
// A mark is a label or an annotation. Argo CD puts one on each object that it
// applies, and later relies on it to decide what to show and what to prune. Flux
// and Helm have marks of their own, so during a cut-over an object has several.
//
// A [Config] is how one Argo CD tracks objects. Its [Method] is one of these:
//
//   - [Annotation] writes an [ID], which names both the Application and the object.
//     This is the default since Argo CD 3.0, and what the zero Config means.
//   - [Label] writes only the Application's name, by default to the label
//     app.kubernetes.io/instance. Many charts set and select on that label too.
//   - [AnnotationAndLabel] writes both, and reads only the annotation.
//
// Start with [ConfigFrom], which reads the ConfigMap argocd-cm. [Config.Stamp] then
// writes the marks, [Config.Read] reads them, and [Config.Owners] adds those of Flux
// and Helm. [Config.CheckOwners], [Config.CheckSelectors] and [CheckChange] report
// what can go wrong. [Link] reads argobridge's own mark, which leads from an
// Application to the HelmRelease that it was made from.
//
// The format of the marks follows Argo CD's source. Two things are guesses: that an
// object with an owner reference has merely inherited its marks, and which fields
// of a custom resource are selectors, which is judged by their names.
package tracking
