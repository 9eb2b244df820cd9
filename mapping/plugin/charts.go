package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/worker"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/flux/access"
)

// resolution says which chart a range, a tag or a branch has meant at some time.
type resolution struct {
	Time        time.Time
	Fingerprint string
}

// resolutionAge is how long a parent goes by an earlier answer for a range. Each commit renders it, and an index is large.
const resolutionAge = 30 * time.Second

// isFixed reports whether the version alone tells the chart, as Flux takes it.
func (rel *release) isFixed() bool {
	c := rel.projection.Chart
	return !c.Floating && !rel.isInOwnRepository()
}

func (rel *release) isInOwnRepository() bool {
	c := rel.projection.Chart
	return fetch.Kind(c.Kind) == fetch.Git && rel.config.isOwn(c.URL, c.Version)
}

// chartIdentity changes with the chart.
func (rel *release) chartIdentity(resolved resolution) string {
	c := rel.projection.Chart
	if rel.isFixed() {
		return digestOf(path.Base(cmp.Or(c.Name, c.URL)), c.Version, c.ValuesFiles)[:inputsLength]
	}
	return digestOf(resolved.Fingerprint, c.ValuesFiles)[:inputsLength]
}

func (rel *release) chartRequest() charts.Request {
	c := rel.projection.Chart
	request := charts.Request{Source: sourceOf(c), Confidential: c.Confidential}
	for _, name := range c.ValuesFiles {
		request.ValuesFiles = append(request.ValuesFiles, charts.File{Name: name})
	}
	if rel.isInOwnRepository() {
		request.Checkout = rel.own.Files
	}
	request.CompleteSubchart = func(ctx context.Context, subchart *fetch.Source) error {
		_, err := access.CompleteSubchart(ctx, rel.lookupSources, c.SourceNamespace, subchart)
		return err
	}
	return request
}

// lookupSources lists the HelmRepositories that Git has, and finds their Secrets.
func (rel *release) lookupSources(ctx context.Context, query render.Query) (found []map[string]any, err error) {
	if query.Name != "" {
		return access.Lookup(ctx, getter(rel.find), query)
	}
	for _, d := range rel.Declared {
		if d.Object.GetKind() == query.Kind && d.Object.GetNamespace() == query.Namespace {
			found = append(found, d.Object.Object)
		}
	}
	return found, nil
}

// keyOfChart has the credentials, so that no release gets a private chart from the cache without them.
func (rel *release) keyOfChart(what ...any) []byte {
	c := rel.projection.Chart
	commit := ""
	if rel.isInOwnRepository() {
		commit = rel.own.ID
	}
	return []byte(digestOf(c.URL, c.Name, c.Version, c.ValuesFiles, c.Credentials, commit, what))
}

// resolve fetches nothing for a version that is fixed.
func (rel *release) resolve(ctx context.Context, maxAge time.Duration) (resolved resolution, err error) {
	if rel.isFixed() {
		return resolved, nil
	}
	key := rel.keyOfChart("resolution")
	if content, _ := rel.cache.Get(key); json.Unmarshal(content, &resolved) == nil && time.Since(resolved.Time) < maxAge {
		return resolved, nil
	}
	request := rel.chartRequest()
	request.Source.MetadataOnly = true
	fetched, err := rel.renderer.Fetch(ctx, request)
	if err != nil {
		return resolution{}, err
	}
	resolved = resolution{Time: time.Now(), Fingerprint: fetched.Fingerprint}
	rel.cache.Put(key, []byte(jsontree.Canonical(resolved)))
	return resolved, nil
}

// storedChart is a chart in the cache.
type storedChart struct {
	Files       []*loader.BufferedFile
	ValuesFiles map[string][]byte
}

// load returns the chart, with its values files in the place of its own values.yaml, as Flux packages it.
func (rel *release) load(ctx context.Context, resolved resolution) (*chart.Chart, error) {
	c, files, err := rel.fetchOnce(ctx, resolved)
	projected := rel.projection.Chart
	if err != nil || len(projected.ValuesFiles) == 0 {
		return c, err
	}
	c.Values = map[string]any{}
	for _, name := range projected.ValuesFiles {
		content, found := files[name]
		values, err := helm.ReadValues(content)
		if err != nil || !found && !projected.IgnoreMissingValuesFiles {
			return nil, fmt.Errorf("the values file %s does not exist, or is not a YAML map", name)
		}
		c.Values = jsontree.Merge(c.Values, values)
	}
	return c, nil
}

// helm is the one that Flux has from 2.8.
const helm = render.Helm4

func (rel *release) fetchOnce(ctx context.Context, resolved resolution) (*chart.Chart, map[string][]byte, error) {
	var stored storedChart
	if content, isKept := rel.cache.Get(rel.keyOfChart(resolved.Fingerprint)); isKept && worker.Unmarshal(content, &stored) == nil {
		if c, err := loader.LoadFiles(stored.Files); err == nil {
			return c, stored.ValuesFiles, nil
		}
	}
	fetched, err := rel.renderer.Fetch(ctx, rel.chartRequest())
	switch {
	case err != nil:
		return nil, nil, fmt.Errorf("the chart cannot be fetched: %w", err)
	case !rel.isFixed() && fetched.Fingerprint != resolved.Fingerprint:
		rel.cache.Put(rel.keyOfChart("resolution"), nil)
		return nil, nil, errors.New("the chart has changed during the render; the next one takes the new chart")
	}
	stored = storedChart{ValuesFiles: fetched.Files, Files: filesOf(fetched.Chart, "")}
	if content, err := worker.Marshal(stored); err == nil {
		rel.cache.Put(rel.keyOfChart(resolved.Fingerprint), content)
	}
	return fetched.Chart, fetched.Files, nil
}

// filesOf lays a chart out with each subchart unpacked, also one that was fetched for it.
func filesOf(c *chart.Chart, prefix string) (files []*loader.BufferedFile) {
	for _, file := range c.Raw {
		if !strings.HasPrefix(file.Name, "charts/") {
			files = append(files, &loader.BufferedFile{Name: prefix + file.Name, Data: file.Data})
		}
	}
	for i, subchart := range c.Dependencies() {
		files = append(files, filesOf(subchart, fmt.Sprintf("%scharts/%s-%d/", prefix, subchart.Name(), i))...)
	}
	return files
}
