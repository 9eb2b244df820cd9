package reposerver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worker"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
)

// Rendering is what all the sources of an Application give.
type Rendering struct {
	Sources []*Source
	// Result joins those of the sources. An object replaces its namesake from an earlier source, as in Argo CD.
	job.Result
	// SourceOf has the index of the source that each object comes from.
	SourceOf map[finding.Object]int
}

// Render reads an Application, and does with each source the work that a function asks for.
func (e Environment) Render(ctx context.Context, application *argov1.Application, work func(*Source) charts.Work) *Rendering {
	r := &Rendering{Sources: e.Resolve(ctx, application), SourceOf: map[finding.Object]int{}}
	for i, source := range r.Sources {
		switch {
		case source.Err != nil:
			continue
		case source.Chart != nil:
			source.Fetched, source.Result, source.RenderErr = e.Charts.FetchAndRun(ctx, *source.Chart, work(source))
			// The chart's files are read only now.
			source.Fetched, source.Err = source.withCommit(source.Fetched), source.Checkout.MissedSubmodule()
		default:
			source.Result, source.RenderErr = source.analyse(ctx, work)
		}
		if source.IsRendered() {
			r.add(i, source.Result)
		}
	}
	return r
}

// analyse does the work on a source without a chart of its own. It gives no result if the source cannot be read.
func (s *Source) analyse(ctx context.Context, work func(*Source) charts.Work) (*job.Result, error) {
	own := work(s)
	if s.reader.load(ctx, job.Analyse|job.KeepObjects|own.Tasks&job.RenderPlainly); s.Err != nil {
		return nil, nil //nolint:nilerr // The source has the error, which is not one of a render.
	}
	if s.Tool == argov1.ApplicationSourceTypePlugin {
		return s.Result, nil
	}
	analysed, err := analysis.Objects(ctx, s.Objects, own.RuleOptions)
	if err != nil {
		return nil, err
	}
	result := &job.Result{
		Objects: analysed.Objects, Rules: analysed.Rules, Mode: analysed.Mode, Findings: analysed.Findings, Ignored: analysed.Ignored(),
	}
	for _, inflated := range s.Inflated {
		if err := s.addInflated(ctx, result, inflated, work(inflated)); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// addInflated adds what varies in a chart. Only for such a chart is the kustomization built again, once for each render.
func (s *Source) addInflated(ctx context.Context, result *job.Result, inflated *Source, work charts.Work) error {
	alone := inflated.Result
	if len(alone.Rules) == 0 && !finding.HasError(alone.Findings) && work.Previous == nil {
		isAboutObjects := func(f finding.Finding) bool {
			return f.Code != finding.Lookup && f.Code != finding.ReleaseState && f.Code != finding.AbsentAPI
		}
		result.Findings = append(result.Findings, slices.DeleteFunc(slices.Clone(alone.Findings), isAboutObjects)...)
		return nil
	}
	work.Tasks, work.ClusterDrift = job.Analyse|job.ListIgnored|work.Tasks&job.ListVarying, false
	_, within, err := s.reader.Charts.FetchAndRun(ctx, *inflated.Chart, work)
	if err == nil {
		result.Rules, result.Ignored = append(result.Rules, within.Rules...), append(result.Ignored, within.Ignored...)
		result.Findings, result.AbsentAPIs = append(result.Findings, within.Findings...), append(result.AbsentAPIs, within.AbsentAPIs...)
		result.Varying = append(result.Varying, within.Varying...)
	}
	return err
}

func (r *Rendering) add(source int, result *job.Result) {
	replaced := map[manifest.Key]bool{}
	for _, o := range result.Objects {
		replaced[o.Key], r.SourceOf[o.Ref()] = true, source
	}
	r.Objects = slices.DeleteFunc(r.Objects, func(o *manifest.Object) bool { return replaced[o.Key] && o.Name != "" })
	r.Ignored = slices.DeleteFunc(r.Ignored, func(f analysis.Ignored) bool { return replaced[f.Object] })

	r.Objects, r.Ignored = append(r.Objects, result.Objects...), append(r.Ignored, result.Ignored...)
	r.Rules, r.Findings = append(r.Rules, result.Rules...), append(r.Findings, result.Findings...)
	r.Varying = slices.DeleteFunc(r.Varying, func(f analysis.Varying) bool { return replaced[f.Object] })
	r.AbsentAPIs, r.Varying = append(r.AbsentAPIs, result.AbsentAPIs...), append(r.Varying, result.Varying...)
}

// IsRendered reports whether the source has a Result.
func (s *Source) IsRendered() bool { return s.Err == nil && s.Result != nil }

// IsWhole reports whether every source was rendered.
func (r *Rendering) IsWhole() bool {
	return !slices.ContainsFunc(r.Sources, func(s *Source) bool { return !s.IsRendered() })
}

// Failure returns the error finding for a source that was not rendered, and otherwise nil.
func (s *Source) Failure(at report.Place) (findings report.List) {
	for _, inflated := range s.Inflated {
		if inflated.RenderErr != nil {
			return charts.Explain(inflated.RenderErr, at)
		}
	}
	switch {
	case errors.Is(s.Err, worker.ErrLimit):
		findings.Fail(finding.RenderFailed, at.See(finding.SetLimits), "The source cannot be built: %v.", s.Err)
	case s.Err != nil:
		findings.Fail(finding.RenderFailed, at, "The source cannot be read: %s.", strings.TrimSuffix(s.Err.Error(), "."))
	case s.RenderErr != nil:
		return charts.Explain(s.RenderErr, at)
	}
	return findings
}

// Problems returns the findings about a source itself: why it was not rendered, or why a version of Argo CD would not render it.
func (s *Source) Problems(version argocd.Version, at report.Place) report.List {
	var findings report.List
	switch {
	case errors.Is(s.Err, checkouts.ErrUnavailable):
		findings.Warn(finding.NotChecked, at.See(finding.SetSources), "The source is not checked, since %v. Give a copy of it.", s.Err)
	case errors.Is(s.Err, ErrUnsupported):
		findings.Warn(finding.NotChecked, at, "The source is not checked, and may need rules: %v.", s.Err)
	case s.Err != nil || s.RenderErr != nil:
		return s.Failure(at)
	case s.ReadsOutside:
		findings.Fail(finding.LoadRestrictor, at,
			"The build reads a file outside its own directory, which Argo CD refuses unless kustomize.buildOptions in argocd-cm has "+
				"--load-restrictor LoadRestrictionsNone. Move the file, or set that option in the cluster, and add argocd-cm to the input.")
	case len(s.Inflated) > 0 && s.reader.Argo.Config != nil && !s.reader.Argo.HasBuildOption("--enable-helm"):
		findings.Fail(finding.EnableHelm, at,
			"The kustomization inflates a chart, which Argo CD refuses unless kustomize.buildOptions in argocd-cm has --enable-helm.")
	case s.Fetched != nil:
		findings = checkArtifact(s.Fetched, version, s.Spec.IsOCI(), at)
	}
	return findings
}

// ChartLike returns the chart among some sources of another revision that a source goes on from, or nil.
func ChartLike(source *Source, candidates []*Source) *Source {
	for _, candidate := range candidates {
		candidates = slices.Concat(candidates, candidate.Inflated)
	}
	for _, isOther := range []func(*Source) bool{
		func(other *Source) bool {
			return other.Spec.Chart != source.Spec.Chart || other.Spec.Path != source.Spec.Path
		},
		func(other *Source) bool { return other.Spec.Name != source.Spec.Name },
	} {
		if same := slices.DeleteFunc(slices.Clone(candidates), isOther); len(same) > 0 {
			candidates = same
		}
	}
	if i := slices.IndexFunc(candidates, func(other *Source) bool { return other.Chart != nil }); i >= 0 {
		return candidates[i]
	}
	return nil
}

// FetchChart fetches the chart of an Application's first source, and renders nothing.
func (e Environment) FetchChart(ctx context.Context, application *argov1.Application) (*Source, *fetch.Result, error) {
	sources := e.Resolve(ctx, application)
	if len(sources) == 0 {
		return nil, nil, errors.New("it has no source")
	}
	source := sources[0]
	if source.Chart == nil {
		return source, nil, cmp.Or(source.Err, errors.New("its source is not a chart"))
	}
	fetched, err := e.Charts.Fetch(ctx, *source.Chart)
	return source, source.withCommit(fetched), cmp.Or(source.Checkout.MissedSubmodule(), err)
}

// withCommit gives a chart that was read from the files of a checkout the revision of those.
func (s *Source) withCommit(fetched *fetch.Result) *fetch.Result {
	if fetched != nil && s.Chart.Checkout != nil && s.Chart.Wrapper == nil {
		fetched.Revision = s.Checkout.Commit
	}
	return fetched
}
