package fetch

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// loadFiles is Helm's loader, for files that it can load within bounds.
func loadFiles(files []*loader.BufferedFile, metadataOnly bool) (*chart.Chart, error) {
	if metadataOnly {
		return loadMetadata(files)
	}
	var unpacked int
	if err := checkFiles(files, &unpacked, 0); err != nil {
		return nil, err
	}
	loaded, err := loader.LoadFiles(files)
	return loaded, loaderError(err)
}

// loadMetadata loads only what says which chart this is, and which subcharts it has.
func loadMetadata(files []*loader.BufferedFile) (*chart.Chart, error) {
	var raw []*chart.File
	var telling []*loader.BufferedFile
	for _, file := range files {
		raw = append(raw, &chart.File{Name: file.Name, Data: file.Data})
		if metadataFile.MatchString(file.Name) {
			telling = append(telling, file)
		}
	}
	loaded, err := loadFiles(telling, false)
	if err != nil {
		return nil, err
	}
	loaded.Raw = raw
	return loaded, nil
}

var metadataFile = regexp.MustCompile(`^(?:(?:Chart|requirements)\.(?:yaml|lock)|charts/[^/]+(?:/Chart\.yaml|\.tgz))$`)

// checkFiles looks at all that the loader will parse or unpack. Helm bounds each archive, but not those within it.
func checkFiles(files []*loader.BufferedFile, unpacked *int, depth int) error {
	if depth > maxDepth {
		return errorf(ErrLimit, "archives are nested more than %d deep", maxDepth)
	}
	parsed := []string{"Chart.yaml", "Chart.lock", "values.yaml", "requirements.yaml", "requirements.lock"}
	for _, file := range files {
		if *unpacked += len(file.Data); *unpacked > maxChartBytes {
			return tooLarge("the chart", maxChartBytes)
		}
		var err error
		switch {
		case slices.Contains(parsed, path.Base(file.Name)):
			err = withReason(ErrLimit, yamlstream.CheckAliases(string(file.Data)))
		case path.Ext(file.Name) == ".tgz" && path.Base(path.Dir(file.Name)) == "charts":
			// The loader reports an archive that does not unpack, if it reads that one at all.
			inner, _ := loader.LoadArchiveFiles(bytes.NewReader(file.Data))
			err = checkFiles(inner, unpacked, depth+1)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return nil
}
