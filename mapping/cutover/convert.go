package cutover

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/naming"
)

// Conversion has the options of package bridge. Under this name, Options.Options means those of package mapping.
type Conversion = bridge.Options

// Options add to those of the conversion what an output directory needs.
type Options struct {
	Conversion
	// Dir is the output directory, which need not exist. Its Applications keep their names.
	// Unless Git.Path is given, that is where Dir lies in the Git checkout around it.
	Dir string
	// Checkout is the directory that was walked. It counts as the top of the Git repository if it is in no
	// checkout, or if Flux reads it as the top of another repository than the one around it.
	Checkout string
	// Root, if set, is the name of an app-of-apps Application to add. Sync waves have effect only under one.
	Root string
	// Kustomizations also converts the Flux Kustomizations, which takes a source from [fluxrepo.Walk].
	// Tenants then get an AppProject, for their releases too.
	Kustomizations bool
	// Impersonation says that Argo CD syncs as the service accounts which its projects name, so that tenants need not be held.
	Impersonation bool
}

// Convert converts all the HelmReleases of a source, with the names that an output directory already has.
// It writes nothing. What is wrong with a release is in that release's findings.
func Convert(ctx context.Context, source *fluxrepo.Set, opts Options) (Migration, error) {
	input := source.Input()
	if opts.Dir != "" {
		written, err := Applications(ctx, opts.Dir)
		if err != nil {
			return Migration{}, err
		}
		input.Applications, opts.Output = append(input.Applications, written...), os.DirFS(opts.Dir)
	}
	var err error
	top := topOfRepository(source, opts)
	if opts.Dir != "" && opts.Git.Path == "" {
		opts.Git.Path = pathInRepository(opts.Dir, top)
	}
	// With the Kustomizations, each tenant gets a project that enforces its account, or else a hold.
	opts.ServiceAccountsEnforced = opts.ServiceAccountsEnforced || opts.Kustomizations
	m := Migration{Source: source, Capabilities: opts.Capabilities}
	if below := pathInRepository(opts.Checkout, top); top != "" && below != "." {
		m.rootPath = below
	}
	if opts.Root != "" {
		if m.Root, err = mapping.Root(opts.Root, opts.Options); err != nil {
			return Migration{}, err
		}
	}
	if m.Releases, err = bridge.ConvertAll(ctx, input, opts.Conversion); err != nil {
		return Migration{}, err
	}
	for i, release := range m.Releases {
		release.Add(sharingFindings(source, input.HelmReleases[i], release, opts)...)
	}
	if opts.Kustomizations {
		err = m.convertKustomizations(ctx, input.Applications, opts)
	}
	return m, err
}

// sharingFindings warns of a release whose file other clusters apply too.
func sharingFindings(
	source *fluxrepo.Set, helmRelease *unstructured.Unstructured, release *mapping.Release, opts Options,
) report.List {
	removal := source.Removal(helmRelease)
	if len(removal.SharedWith) == 0 || release.Application == nil {
		return nil
	}
	var findings report.List
	origin, others := source.Origin(helmRelease), strings.Join(removal.SharedWith, ", ")
	at := report.Place{Object: finding.ObjectOf(helmRelease), File: origin.File, LineOf: origin.LineOf}
	findings.Warn(finding.SharedFile, at,
		"The file is, or may be, also applied by %s. Removing the release from it would uninstall the release there. "+
			"Remove it for this cluster alone, with the patch that the plan gives.", others)
	if opts.ClusterName == "" {
		findings.Warn(finding.OtherCluster, at,
			"A conversion of %s gives an Application of the same name. If one Argo CD serves these clusters, "+
				"give each a cluster name, which ends the names of its Applications.", others)
	}
	return findings
}

// Applications returns the Applications in a directory that [Migration.Write] wrote, if it exists.
// Add them to [mapping.Input].Applications, so that another conversion keeps their names. [Convert] does that.
func Applications(ctx context.Context, dir string) ([]*unstructured.Unstructured, error) {
	set, err := fluxrepo.Read(ctx, []string{dir}, fluxrepo.Options{})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case finding.HasError(set.Findings):
		return nil, fmt.Errorf("the names of the Applications in %s are unknown: %s", dir, set.Findings[0])
	}
	return set.Input().Applications, nil
}

// topOfRepository returns the directory on disk that is the top of the repository which was walked, or "" if none was.
func topOfRepository(source *fluxrepo.Set, opts Options) string {
	if opts.Checkout == "" {
		return ""
	}
	root := worktree.RealPath(opts.Checkout)
	around := worktree.Top(root)
	isReadFromGit := func(build fluxrepo.Build) bool {
		return build.Location.Own && build.Source.Kind == sourcev1.GitRepositoryKind
	}
	isOutputsRemote := func(url string) bool { return naming.CanonicalURL(url) == naming.CanonicalURL(opts.Git.URL) }
	if around == "" || slices.ContainsFunc(source.Builds(), isReadFromGit) && !slices.ContainsFunc(worktree.Remotes(around), isOutputsRemote) {
		return root
	}
	return around
}

// pathInRepository returns where a directory is, or will be, under top or else in the checkout around it. Outside of any, that is ".".
func pathInRepository(folder, top string) string {
	folder = worktree.RealPath(folder)
	own := worktree.Top(folder)
	// A checkout within the repository, such as a submodule, is a repository of its own.
	_, isUnderTop := worktree.Within(top, folder)
	if _, isNested := worktree.Within(top, own); top == "" || !isUnderTop || isNested {
		top = own
	}
	if relative, isInside := worktree.Within(top, folder); top != "" && isInside {
		return relative
	}
	return "."
}
