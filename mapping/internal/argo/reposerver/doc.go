// Package reposerver reads an Argo CD Application as Argo CD's repo server does.
//
// Each source of an Application is a chart, a kustomization or a folder of manifests. Which of these it is
// depends on the files in Git as much as on the Application. A [Reader] gives one [Part] for each source:
// the request with which package charts renders it, or else its objects.
//
// A source that needs a program, such as a plugin or Jsonnet, gives an error that wraps [ErrUnsupported].
package reposerver
