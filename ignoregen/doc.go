// Package ignoregen finds the fields that Argo CD must ignore for a chart to
// stay Synced and keep its generated passwords, and says what no rule can fix.
//
// Helm renders a chart once for each install or upgrade, and lets it look up what it made
// the last time. Argo CD renders it again and again, without a cluster. A field that comes
// from randAlphaNum, genCA or now then differs each time, and every sync replaces it.
//
// A [Rule] tells Argo CD to leave such a field alone. The rules belong in an Application's
// spec.ignoreDifferences, together with the sync option RespectIgnoreDifferences=true:
// without that, a sync still replaces the values. They hold for one chart version and
// one set of values. A [finding.Finding] says what a rule costs, or why a field can have none.
//
// A plain rule also keeps a field absent: if an upgrade adds a generated key to a live Secret,
// no sync writes it. The option ServerSideApply gives live-only rules, which do not have that fault.
//
// Start with [FromChart]; package [github.com/argobridge/argobridge/ignoregen/fetch] gets
// the chart. It renders with the random values, the clock and the order of maps made to
// differ, so it does not depend on luck. The zero [ChartOptions] render as "release-name",
// for Kubernetes 1.34.0 and any namespace. [FromManifests] compares renders that another
// tool has made, and sees only what happens to differ between them.
//
// Both compare field by field, for objects of any kind, and test each rule for a varying
// field by applying it as Argo CD would. Three things are less certain:
//
//   - Cluster drift is what the cluster changes after a sync. What the API server does comes from
//     Kubernetes' own types, but what other controllers do comes from a list of known cases.
//   - Whether an ignored text also holds real configuration is a guess from its words.
//   - A branch of a template that the given values and APIs do not reach is not seen.
package ignoregen
