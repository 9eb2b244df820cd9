// Package render renders a chart with Helm's engine as Argo CD's `helm template`
// does, with every source of variation under the caller's control.
//
// Two renders of one chart can differ through random values, the clock, the order of
// a map, or the state of the release. These are the [Sources]. The base render is that
// of the zero [Variant], and each other Variant changes one source. A render's [Trace]
// says which sources it used, and so which further variants are worth rendering.
//
// Start with [Steered]. Helm 3 takes no custom template functions, but it does take a
// cluster client for `lookup`. So a copy of the templates is rewritten (rewrite.go), and a
// call such as `randAlphaNum 8` becomes a method call on the steering, an object that
// `lookup` returns (cluster.go). Its output has cheap stand-ins for keys and passwords,
// and must never be deployed; a render with [Variant.Real] has none (draws.go). [Plain] is for a chart that fails with those: it keeps
// Helm's own functions. Both stop a chart that passes a limit, with [ErrLimit].
//
// Helm parses and executes every template anew for each render. A partial render executes only the files that used the
// source which the variant changes (partial.go). It counts only if no template has changed what the templates share.
//
// The engine is always Helm 3's, but [Options.Helm] picks the program to imitate. This package
// merges values and chooses subcharts itself (values.go, subcharts.go), so the result does not depend
// on the release of the Helm library, and the steering supplies what is new in Helm 4 (helm4.go).
//
// There is no cluster: `lookup` finds nothing, as under Argo CD, unless [Options.Lookup] answers it.
// The Kubernetes version defaults to [DefaultKubeVersion]. Nothing outside the chart is read, so a
// values schema that refers to another document is not checked.
package render
