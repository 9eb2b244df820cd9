package cutover

import (
	"errors"
	"io/fs"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// variables has the values that a Kustomization got from the options or the cluster, by its NAMESPACE/NAME.
type variables = map[string]map[string]string

const variablesComment = "# These variables are not in the repository. After a change here, `argobridge check --fix` writes the overlays anew.\n"

// readVariables returns those of an output directory, which most have none of.
func readVariables(output fs.FS) (variables, error) {
	all := variables{}
	if err := outdir.ReadYAML(output, outdir.VariablesFile, &all); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return all, nil
}

// addVariables keeps those of the Kustomizations that this run does not have.
func (w *writer) addVariables(m Migration) error {
	all, err := readVariables(w.Root.FS())
	if err != nil || m.Source == nil {
		return err
	}
	for _, build := range m.Source.Builds() {
		key := "/"
		if build.Kustomization != nil {
			key = client.ObjectKeyFromObject(build.Kustomization).String()
		}
		if len(build.GivenVariables) > 0 && m.Kustomizations != nil {
			all[key] = build.GivenVariables
		}
	}
	if len(all) == 0 {
		return nil
	}
	text, err := yamlstream.Marshal(all)
	w.files[outdir.VariablesFile] = append([]byte(variablesComment), text...)
	return err
}
