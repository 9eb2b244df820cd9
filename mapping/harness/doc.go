// Package harness says what an import of Argo CD's entities into Harness GitOps
// will do, and what about it will fail without a message.
//
// Harness reaches an Argo CD through an [Agent], which runs in Argo CD's namespace. A [Mapping]
// sends one Argo CD project to one Harness project. Harness then shows each [Entity] of that
// project: its Applications, ApplicationSets, repositories and clusters. By two labels it also
// gives an Application a [Link] to a service and to an environment, which it creates if need be.
// An entity without a mapping stays invisible, and a bad label links nothing.
//
// Start with [Check], which takes the objects of Argo CD's namespace and returns a [Plan] and the
// findings. The zero [Options] mean an account's agent on an existing Argo CD, with no mappings
// yet: each entity is checked, and none is reported for being unmapped. [Plan.Terraform] writes the
// mappings as Terraform, and [Plan.CopyManifests] the repository Secrets to add. [Fix]
// repairs the labels in manifests, and [SupportOf] says whether Harness has verified an agent's
// version with Argo CD's. None of them uses the network.
//
// Nothing here was tried on a live Harness. The rules for labels and mappings and the table of
// versions are from Harness's documentation, and what an AppProject forbids is decided by Argo
// CD's own code. Among the inferences are the names that repositories get, that an agent is known
// by its image, and where a secret expression resolves. docs/harness.md lists them all.
package harness
