// Package healthcases reads, for tests, the health cases in the Argo CD module that this one depends on.
//
// Argo CD ships each of its Lua checks with sample objects and the health that it expects for
// them. [All] finds those with `go list`, so they always match the scripts that are compiled in.
package healthcases
