package appcheck

import (
	"errors"
	"slices"

	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
)

// Options say how to check. The zero value renders every Application, and changes no file.
type Options struct {
	// For an Application in the output directory of a conversion, the default versions are what that was made for.
	apprender.Repository

	// Base is a revision of the checkout that holds the input. The Applications there count as the
	// ones that exist, and only what is new since then is reported or fixed. The rest is Known.
	Base string
	// Fix adds the missing rules and sync options to the files, and removes the rules of no use that argobridge wrote.
	Fix bool
	// NewFieldsWritten says that the generated fields which an upgrade has added are live by now.
	NewFieldsWritten bool

	// Disable has the codes of findings that are neither reported nor fixed.
	Disable []string
	// FailOn has the codes of findings that are to be errors. The word "warning" stands for every warning.
	FailOn []string

	// Also has the findings of another check, such as package cutover's. One about an Application is reported with that.
	Also []finding.Finding
	// NoRender only looks for the traps, in the files as they stand. It fetches nothing.
	NoRender bool
}

func (o Options) open(paths []string) (*apptree.Input, error) {
	switch {
	case slices.Contains(paths, "-") && (o.Fix || o.Base != ""):
		return nil, errors.New("standard input cannot be fixed, and has no base revision")
	case o.NoRender && (o.Base != "" || o.NewFieldsWritten):
		return nil, errors.New("what an upgrade adds cannot be known without a render")
	}
	opts := o.Input(paths)
	opts.Base, opts.NoRender, opts.Settings.Disable, opts.Settings.FailOn = o.Base, o.NoRender, o.Disable, o.FailOn
	return apptree.Open(opts)
}
