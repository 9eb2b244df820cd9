package harnesscheck

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/object/yamledit"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/harness"
)

// manifestsAmong returns the files to repair, and the findings on the others. It leaves out the files of a
// directory that hold no objects, such as values and a chart's templates, and those that cannot be edited.
// A file that the user has named is never left out: if it cannot be edited, that is the error.
func manifestsAmong(ctx context.Context, files []input.File) ([]input.File, []finding.Finding, error) {
	var manifests []input.File
	var findings report.List
	for _, file := range files {
		if !file.Named {
			objects, broken, err := input.Parse(ctx, []input.File{file}, input.AsKubectl())
			if err != nil {
				return nil, nil, err
			}
			if !slices.ContainsFunc(objects, isManifest) {
				findings = append(findings, broken...)
				continue
			}
		}
		switch err := checkEditable(file); {
		case err == nil:
			manifests = append(manifests, file)
		case file.Named:
			return nil, nil, fmt.Errorf("%s: %w", file.Name, err)
		default:
			findings.Fail(finding.InvalidInput, report.File(file.Name, 0),
				"The file cannot be edited, so none of its objects is printed: %v. Fix it.", err)
		}
	}
	return manifests, findings, nil
}

func isManifest(object input.Object) bool {
	return object.GroupVersionKind().Group != "kustomize.config.k8s.io"
}

func checkEditable(file input.File) error {
	editable, err := yamledit.Open([]byte(file.Text))
	if err != nil {
		return err
	}
	_, err = editable.Documents()
	return err
}

// repair fixes the files as one stream, so that values stay distinct across them.
func repair(files []input.File, opts harness.FixOptions) ([]input.File, error) {
	var texts []string
	for _, file := range files {
		texts = append(texts, strings.TrimSuffix(file.Text, "\n")+"\n")
	}
	fixed, err := harness.Fix([]byte(strings.Join(texts, "---\n")), opts)
	if err != nil {
		return nil, err
	}
	return []input.File{{Name: "the repaired manifests", Text: string(fixed), Named: true}}, nil
}
