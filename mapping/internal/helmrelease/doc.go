// Package helmrelease projects Flux HelmReleases into Argo CD Applications.
// Package mapping is its public face.
//
// A [Projection] goes through three stages:
//
//  1. [ProjectAll] reads the HelmRelease, its source and its values, and builds an
//     Application. Whatever rules an Application out is a blocking finding.
//  2. [Projection.Attach] adds what a render of the chart has shown: ignore
//     rules, and findings about the objects.
//  3. [Projection.Decide] derives automated sync from the findings. It runs
//     after each of the other two, and whenever a finding is added.
//
// Until a render is attached, the finding not-rendered holds the Application.
// Names, waves and the sync policy are package policy's business. What each
// field of the spec becomes is listed in package fields.
package helmrelease
