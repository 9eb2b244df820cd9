// Package job is all the work on one chart, described as data: the renders, their analysis,
// the contrasts with Flux, and the search for a remedy.
//
// Templates are programs, and their values come from tenants. So a [Job] can run in a worker, a process
// of its own. Without one it runs in the caller's process, and gives the same [Result].
//
// A job fetches nothing and reads no cluster. What it needs on the way, it asks of its [Host],
// whose functions always run in the caller's process.
package job
