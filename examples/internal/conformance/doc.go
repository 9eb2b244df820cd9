// Package conformance has only tests. They hold the library against Argo CD's
// own code, which the light packages may not import, and against its own rules and docs.
package conformance
