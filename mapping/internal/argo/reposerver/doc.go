// Package reposerver is the one way from an Argo CD Application to its objects. Package apprender is its public face.
//
// It reads each source as Argo CD's repo server of the given version does. A source is a chart, a kustomization or a
// directory of manifests, and which of these it is depends on the files in Git as much as on the Application. What
// Argo CD refuses is an error here too. One that needs a program, such as a plugin or Jsonnet, wraps [ErrUnsupported].
//
// An [Environment] has all that does not come from the Application. [Environment.Read] resolves the sources, and
// [Environment.Render] goes on to render and analyse them. A differential test holds both against Argo CD's own code.
package reposerver
