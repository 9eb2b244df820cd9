package appcheck

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Options say how to check. The zero value renders every Application, and changes no file.
type Options struct {
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Sources has the folder that holds a copy of a Git repository, by its URL.
	// The checkout that holds the input needs no entry: it is known by its remotes.
	Sources map[string]string
	// Base is a revision of that checkout. The Applications there count as the ones that exist.
	Base string

	// Fix adds the missing rules and sync options to the files, and removes the rules of no use that argobridge wrote.
	Fix bool
	// NewFieldsWritten says that the generated fields which an upgrade has added are live by now.
	NewFieldsWritten bool

	// Disable has the codes of findings that are neither reported nor fixed.
	Disable []string
	// FailOn has the codes of findings that are to be errors. The word "warning" stands for every warning.
	FailOn []string

	// NoRender only looks for the traps. It fetches nothing.
	NoRender bool
	// Offline fetches no Git repository, and no chart unless a Fetcher is given.
	Offline bool
	// ArgoVersion is as in package apprender. The default is the version that the input installs, and otherwise 3.4.
	// For an Application in the output folder of a conversion, the defaults are what that was made for.
	ArgoVersion string
	apprender.Capabilities
	// Without a Fetcher, the CacheDir of the tools keeps the charts too.
	apprender.Tools
}

func (o Options) validate(paths []string) error {
	for _, code := range slices.Concat(o.Disable, slices.DeleteFunc(slices.Clone(o.FailOn), isAllWarnings)) {
		if !finding.IsCode(code) {
			return fmt.Errorf("no finding has the code %q", code)
		}
	}
	if slices.Contains(paths, "-") && (o.Fix || o.Base != "") {
		return errors.New("standard input cannot be fixed, and has no base revision")
	}
	if o.NoRender && (o.Base != "" || o.NewFieldsWritten) {
		return errors.New("what an upgrade adds cannot be known without a render")
	}
	return nil
}

func isAllWarnings(code string) bool { return code == string(finding.Warning) }

// graded returns the findings, sorted, as the options want them reported.
func (o Options) graded(findings []finding.Finding) []finding.Finding {
	var graded []finding.Finding
	for _, f := range findings {
		if slices.Contains(o.Disable, f.Code) {
			continue
		}
		if slices.Contains(o.FailOn, f.Code) || f.Severity == finding.Warning && slices.ContainsFunc(o.FailOn, isAllWarnings) {
			f.Severity = finding.Error
		}
		// Automated sync is not ours to switch off here.
		f.Effect = ""
		graded = append(graded, f)
	}
	return finding.Sorted(graded)
}
