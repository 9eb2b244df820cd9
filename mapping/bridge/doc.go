// Package bridge turns Flux HelmReleases into Argo CD Applications with the
// ignore rules that their charts need. It is the whole pipeline in one call:
//
//  1. Project: package mapping translates the HelmRelease.
//  2. Fetch: package fetch gets the chart, with the credentials of the Flux source.
//  3. Render: the chart is rendered several times, to find the fields that vary.
//  4. Attach: the rules go into the Application, and automated sync goes on unless a finding holds it.
//
// Use [ConvertAll] for a repository and [Convert] for one release. A controller
// projects first, polls with [Resolve], and calls [Render] only when something has changed.
//
// A chart that cannot be fetched or rendered is the finding render-failed, not
// an error, and its Application does not sync by itself.
//
// To upgrade an Application that exists, give it in [mapping.Input].Applications, or set
// [mapping.Release].Existing before [Render]. If a generated field has no rule there yet, the chart
// is also rendered as that Application had it, to learn whether the field is new. Where a sync would
// not write a new field, the finding new-field holds the release, and the Application has the rules for the
// one sync that does. Apply it, sync it once, and convert again with NewFieldsWritten and with that Application.
//
// The rules fit one chart version, one set of values and one cluster. Give the
// cluster's KubeVersion and APIVersions if the chart asks for them; package live can discover both.
package bridge
