// Package forecast says what Argo CD and the API server will do when an Application changes. Package appdiff is its public face.
//
// [Sync] compares one Application at two revisions, and [Between] all those of two trees. The earlier revision is taken to be live.
// The commands diff, check and convert and the controller all use this one comparison.
package forecast
