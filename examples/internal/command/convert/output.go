package convert

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/parallel"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
)

func writeJSON(w io.Writer, m cutover.Migration, general []finding.Finding) error {
	objects, err := m.Supporting()
	if err != nil {
		return err
	}
	unfilled, err := m.Unfilled()
	if err != nil {
		return err
	}
	files := map[string]string{}
	for _, release := range m.Releases {
		for name, content := range release.Files {
			files[name] = string(content)
		}
	}
	for _, k := range m.Kustomizations {
		for name, content := range k.Files {
			files[name] = string(content)
		}
	}
	document := map[string]any{
		"releases":     m.Releases,
		"objects":      objects,
		"unfilled":     unfilled,
		"findings":     general,
		"files":        files,
		"argocdConfig": m.ArgoCDConfig(),
	}
	if m.Kustomizations != nil {
		document["kustomizations"] = m.Kustomizations
	}
	return cli.WriteJSON(w, document)
}

// writeYAML prints a stream for `kubectl apply -f -`.
func writeYAML(ctx context.Context, w io.Writer, m cutover.Migration) error {
	objects, err := m.Supporting()
	if err != nil {
		return err
	}
	all := make([]runtime.Object, 0, len(objects)+len(m.Releases))
	for _, object := range objects {
		all = append(all, object)
	}
	for _, release := range m.Releases {
		if release.Application != nil {
			all = append(all, release.Application)
		}
	}
	for _, k := range m.Kustomizations {
		if k.Application != nil {
			all = append(all, k.Application)
		}
	}
	texts, err := parallel.Map(ctx, all, func(object runtime.Object) ([]byte, error) {
		manifest, err := mapping.Manifest(object)
		if err != nil {
			return nil, err
		}
		return yamlstream.Marshal(manifest.Object)
	})
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	for _, text := range texts {
		fmt.Fprintf(buffered, "---\n%s", text)
	}
	return buffered.Flush()
}

// report prints the findings as one table, with a summary, and returns them.
func (c *config) report(w io.Writer, m cutover.Migration, findings []finding.Finding) ([]finding.Finding, error) {
	var releases, kustomizations tally
	for _, release := range m.Releases {
		findings = append(findings, releases.add(release)...)
	}
	for _, k := range m.Kustomizations {
		outcome := mapping.Release{Namespace: k.Namespace, Name: k.Name, Application: k.Application, Files: k.Files, Findings: k.Findings}
		findings = append(findings, kustomizations.add(&outcome)...)
	}
	cli.WriteDigest(w, findings, c.output.Verbose)
	fmt.Fprintf(w, "Releases: %s.\n", releases)
	if m.Kustomizations != nil {
		fmt.Fprintf(w, "Kustomizations: %s, %d with nothing to apply.\n", kustomizations, kustomizations.idle)
	}

	if c.toPlugin && c.adopt {
		fmt.Fprintln(w, "Automated sync starts only when the cut-over has finished.")
	}

	wrapped := releases.withFiles + kustomizations.withFiles
	unfilled, err := m.Unfilled()
	if c.convert.Dir == "" && c.output.Format != "json" && wrapped+len(unfilled) > 0 {
		fmt.Fprintf(w, "Not printed: %d wrappers, overlays or values files, and %d repository Secrets that lack their credentials. "+
			"Convert with --out-dir to get them.\n", wrapped, len(unfilled))
	}
	c.writeNextSteps(w, m, findings)
	return findings, err
}

// tally counts what became of the releases, or of the Kustomizations.
type tally struct{ converted, automated, blocked, idle, withFiles int }

// add returns the findings as the table shows them.
func (t *tally) add(outcome *mapping.Release) []finding.Finding {
	switch {
	case outcome.Application != nil:
		t.converted++
		t.withFiles += min(len(outcome.Files), 1)
		if outcome.Application.Spec.SyncPolicy.IsAutomatedSyncEnabled() {
			t.automated++
		}
	case finding.Blocked(outcome.Findings):
		t.blocked++
	default:
		t.idle++
	}
	findings := make([]finding.Finding, len(outcome.Findings))
	for i, f := range outcome.Findings {
		findings[i] = cli.ForRelease(f, outcome.Namespace, outcome.Name)
	}
	return findings
}

func (t tally) String() string {
	return fmt.Sprintf("%d converted (%d with automated sync), %d blocked", t.converted, t.automated, t.blocked)
}

// progressOn returns a progress counter if w is a terminal.
func progressOn(w io.Writer) func(done, total int) {
	if !cli.IsTerminal(w) {
		return nil
	}
	const clearLine = "\r\x1b[K"
	return func(done, total int) {
		fmt.Fprint(w, clearLine)
		if done < total {
			fmt.Fprintf(w, "Rendering charts: %d of %d", done, total)
		}
	}
}
