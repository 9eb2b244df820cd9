package ignoregen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/internal/remedy"
	"github.com/argobridge/argobridge/internal/render"
	"github.com/argobridge/argobridge/internal/yamlstream"
)

// printRemedy prints a values file under which the chart generates less, with what it needs as comments.
func (c *config) printRemedy(ctx context.Context, args []string, streams cli.Streams) error {
	if c.manifests || c.output.Format == "json" {
		return errors.New("--remedy takes a chart and prints a values file, so leave out --manifests and -o json")
	}
	loaded, err := c.load(ctx, args, streams)
	if err != nil {
		return err
	}
	result, err := remedy.Find(ctx, loaded, remedy.Options{Options: render.Options{
		Values:               c.opts.Values,
		ReleaseName:          c.opts.ReleaseName,
		Namespace:            cmp.Or(c.opts.Namespace, "default"),
		KubeVersion:          c.opts.KubeVersion,
		APIVersions:          c.opts.APIVersions,
		SkipCRDs:             c.opts.SkipCRDs,
		SkipSchemaValidation: c.opts.SkipSchemaValidation,
	}})
	if err != nil {
		return fmt.Errorf("searching %s: %w", loaded.Name(), err)
	}
	values, err := yamlstream.Marshal(remedy.Values(result.Settings))
	if err != nil {
		return err
	}
	// A name or a key is the chart's text, and must not end its comment.
	comments := strings.ReplaceAll(strings.Join(explain(result), "\n"), "\n", "\n# ")
	_, err = fmt.Fprintf(streams.Out, "# %s\n%s", comments, values)
	return err
}

func explain(result *remedy.Result) []string {
	if len(result.Before) == 0 {
		return []string{"The chart generates nothing with these values."}
	}
	lines := []string{fmt.Sprintf("The chart generates %d fields. With the values below, it generates %d.",
		len(result.Before), len(result.Remaining))}
	for _, field := range result.Remaining {
		lines = append(lines, fmt.Sprintf("  Still generated: %s %s", field.Object, field.Path))
	}
	if result.GaveUp {
		lines = append(lines, "The search has reached its limit, and may have missed a setting.")
	}
	if result.NeedsCertManager {
		lines = append(lines, "The cluster needs cert-manager.")
	}
	for _, secret := range result.Secrets {
		lines = append(lines, explainSecret(secret)...)
	}
	return lines
}

func explainSecret(secret remedy.Secret) []string {
	lines := []string{fmt.Sprintf("Secret %s/%s has to exist first, with the keys: %s",
		secret.Namespace, secret.Name, strings.Join(secret.Keys, ", "))}
	if secret.KeysInferred {
		lines = append(lines, "  It is read as a whole, so check these keys against the chart's manual.")
	}
	if len(secret.Replaces) > 0 {
		lines = append(lines, "  A release that runs already needs the values that are live in: "+
			strings.Join(secret.Replaces, ", "))
	}
	if slices.Contains(secret.Replaces, secret.Name) {
		lines = append(lines,
			"  The chart will no longer render it, so Argo CD would prune it. Before you change the values,",
			"  annotate the live Secret with argocd.argoproj.io/sync-options=Prune=false,Delete=false",
			"  and with argocd.argoproj.io/compare-options=IgnoreExtraneous.")
	}
	return lines
}
