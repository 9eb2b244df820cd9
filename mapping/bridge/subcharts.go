package bridge

import (
	"context"
	"slices"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/access"
)

// subchartLogins finds credentials for the subcharts of one chart in Git. As in Flux, a subchart
// gets that of the HelmRepository which has its URL, in the namespace of the chart's source.
type subchartLogins struct {
	objects   *sharedObjects
	namespace string
	// private has the names of the HelmRepositories that were used, and that need credentials.
	private []string
}

func (s *sharedObjects) subchartLogins(release *mapping.Release) *subchartLogins {
	return &subchartLogins{objects: s, namespace: release.Chart.SourceNamespace}
}

func (l *subchartLogins) complete(ctx context.Context, subchart *fetch.Source) error {
	if l.objects == nil || l.namespace == "" {
		return nil
	}
	private, err := access.CompleteSubchart(ctx, l.objects.lookup, l.namespace, subchart)
	if private != "" {
		l.private = append(l.private, private)
	}
	return err
}

// findings say which credentials Argo CD needs beside those of the chart's own source.
func (l *subchartLogins) findings(release *mapping.Release) report.List {
	var findings report.List
	for _, name := range slices.Compact(slices.Sorted(slices.Values(l.private))) {
		findings.Warn(finding.RepositoryCredentials, placeOf(release),
			"A subchart comes from HelmRepository %s/%s, which needs credentials. "+
				"Give Argo CD a repository Secret for its URL, unless it has one.", l.namespace, name)
	}
	return findings
}
