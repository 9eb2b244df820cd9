// Package live is all that talks to a cluster: it reads Flux's objects and the
// cluster's capabilities, writes Applications safely, and moves running releases from Flux to Argo CD.
//
// [Connect] gives a [Cluster]. [Apply], [Delete], [Protect], [StopAutomation] and
// [ApplyRepository] take any controller-runtime client that knows Argo CD's types.
//
// # The cut-over
//
// A [Cutover] works on an output directory of package cutover. Each release goes through these steps:
//
//   - Verify changes nothing. It compares the Application with what Flux has deployed, and tries its first sync as a dry run.
//   - Start puts a fence around the HelmRelease, and syncs the Application without pruning.
//   - A person removes the HelmRelease from Git.
//   - Finish passes the gate, deletes the HelmRelease, and lets the Application sync by itself.
//
// Until Finish, Undo gives the release back to Flux.
//
// The fence is spec.suspend and two annotations on the live HelmRelease. With it,
// helm-controller does not act on the release, and kustomize-controller neither
// updates nor prunes the HelmRelease. So the Kustomizations can keep running.
//
// The gate is that no Kustomization has the HelmRelease in its inventory any more.
// Deleted earlier, the HelmRelease comes back without its fence, and Flux
// uninstalls the release as soon as the removal from Git arrives.
//
// The state of a release is in annotations on its HelmRelease and its Application,
// so any step can be stopped and run again. A step that is refused gives findings, not an error.
package live
