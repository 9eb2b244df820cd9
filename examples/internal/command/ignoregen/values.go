package ignoregen

import (
	"fmt"

	"github.com/spf13/pflag"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// valueFlags are Helm's flags for values.
type valueFlags struct {
	files, set, setString []string
}

func (v *valueFlags) define(flags *pflag.FlagSet) {
	flags.StringSliceVarP(&v.files, "values", "f", nil, "values file; later ones win")
	flags.StringArrayVar(&v.set, "set", nil, "set values, as key1=val1,key2=val2")
	flags.StringArrayVar(&v.setString, "set-string", nil, "set values that stay strings")
}

func (v *valueFlags) merge(streams cli.Streams) (map[string]any, error) {
	merged := map[string]any{}
	for _, name := range v.files {
		file, err := input.ReadFile(name, streams.In)
		if err != nil {
			return nil, err
		}
		if err := yamlstream.CheckAliases(file.Text); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		values, err := chartutil.ReadValues([]byte(file.Text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, yamlstream.Chunk{Line: 1}.Explain(err))
		}
		merged = jsontree.Merge(merged, values)
	}
	for i, assignment := range v.set {
		if strvals.ParseInto(assignment, merged) != nil {
			return nil, fmt.Errorf("--set number %d is not of the form key=value", i+1)
		}
	}
	for i, assignment := range v.setString {
		if strvals.ParseIntoString(assignment, merged) != nil {
			return nil, fmt.Errorf("--set-string number %d is not of the form key=value", i+1)
		}
	}
	return merged, nil
}
