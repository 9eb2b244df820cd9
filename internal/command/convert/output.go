package convert

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/internal/parallel"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/cutover"
)

func writeJSON(w io.Writer, m cutover.Migration, general []mapping.Finding) error {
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
	return cli.WriteJSON(w, map[string]any{
		"releases":     m.Releases,
		"objects":      objects,
		"unfilled":     unfilled,
		"findings":     general,
		"files":        files,
		"argocdConfig": mapping.ArgoCDConfig(m.Releases),
	})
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
func (c *config) report(w io.Writer, m cutover.Migration, findings []mapping.Finding) ([]mapping.Finding, error) {
	var converted, automated, wrapped int
	for _, release := range m.Releases {
		for _, f := range release.Findings {
			findings = append(findings, cli.ForRelease(f, release.Namespace, release.Name))
		}
		if application := release.Application; application != nil {
			converted++
			if application.Spec.SyncPolicy.IsAutomatedSyncEnabled() {
				automated++
			}
			wrapped += min(len(release.Files), 1)
		}
	}
	cli.WriteDigest(w, findings, c.output.Verbose)
	fmt.Fprintf(w, "Releases: %d converted (%d with automated sync), %d blocked.\n",
		converted, automated, len(m.Releases)-converted)

	unfilled, err := m.Unfilled()
	if c.convert.Dir == "" && c.output.Format != "json" && wrapped+len(unfilled) > 0 {
		fmt.Fprintf(w, "Not printed: %d wrappers or values files, and %d repository Secrets that lack their login. "+
			"Convert with --out-dir to get them.\n", wrapped, len(unfilled))
	}
	c.writeNextSteps(w, m, findings)
	return findings, err
}

// progressOn returns a progress counter if w is a terminal.
func progressOn(w io.Writer) func(done, total int) {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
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
