// Package chartserver serves charts for tests: as a Helm repository, from an OCI registry and from Git.
//
// Describe a [Chart], and pass it to [Repository] or [Registry], or commit its files to a [Git].
// Each gives an http.Handler and opens no port, so a test can wrap it to add credentials or a
// fault before it starts a server. A step that fails panics, as other steps that set a test up do.
package chartserver
