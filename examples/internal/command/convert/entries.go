package convert

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/shell"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

// adviseOnEntry helps a person who has pointed the program at a repository in the wrong way.
func (c *config) adviseOnEntry(args []string, source *fluxrepo.Set) report.List {
	var findings report.List
	if len(args) == 0 || !isFolder(args[0]) {
		return nil
	}
	at := report.Place{Object: finding.Object{Kind: "Folder", Name: args[0]}}
	isInstance := func(o fluxrepo.Object) bool { return o.Kind == "FluxInstance" }
	switch {
	case c.entry != "":
		if root, missed := betterRoot(args[0], c.entry, source.Builds()); root != "" {
			findings.Warn(finding.WrongRoot, at,
				"A Kustomization's path %s is not in this directory, but it is in %s. Flux reads paths from the top of the repository: %s",
				missed, root, commandFor(root, relativePath(root, filepath.Join(args[0], c.entry))))
		}
	case len(source.Kustomizations) > 0 || slices.ContainsFunc(source.Others, isInstance):
		if commands := commandsForClusters(args[0]); commands != "" {
			findings.Warn(finding.NoEntry, at,
				"Flux builds these files before it applies them, so as they stand they may lack namespaces, patches and variables. "+
					"Convert one cluster at a time: %s", commands)
		}
	}
	return findings
}

// holdUnbuilt holds the releases of a Flux repository that was read as its files stand.
func holdUnbuilt(releases []*mapping.Release) {
	for _, release := range releases {
		if release.Application == nil {
			continue
		}
		var findings report.List
		at := report.Place{Object: finding.Object{Kind: "HelmRelease", Namespace: release.Namespace, Name: release.Name}}
		findings.Hold(finding.NoEntry, at, "The release was read as its file has it, which may not be how Flux applies it. Give --entry.")
		release.Add(findings...)
	}
}

// commandsForClusters returns a command for each cluster of the repository that a directory is, or is in.
func commandsForClusters(folder string) string {
	roots := upToCheckout(folder)
	root := roots[len(roots)-1]
	entries, _ := fluxrepo.Entries(os.DirFS(root)) // Without them there is just no advice.
	if len(entries) == 0 && root != folder {
		root = folder
		entries, _ = fluxrepo.Entries(os.DirFS(root))
	}
	commands := make([]string, len(entries))
	for i, entry := range entries {
		commands[i] = commandFor(root, entry)
	}
	return strings.Join(commands, ", ")
}

func commandFor(root, entry string) string {
	return "`argobridge convert " + shell.Word(root) + " --entry " + shell.Word(entry) + "`"
}

// betterRoot returns a directory above or below the root that has a path which the root lacks, and that path.
func betterRoot(root, entry string, builds []fluxrepo.Build) (better, missed string) {
	if exists(filepath.Join(root, ".git")) {
		return "", ""
	}
	candidates := upToCheckout(root)[1:]
	for dir := filepath.Dir(entry); filepath.IsLocal(dir) && dir != "."; dir = filepath.Dir(dir) {
		candidates = append(candidates, filepath.Join(root, dir))
	}
	for _, build := range builds {
		if !build.Failed || isFolder(filepath.Join(root, build.Path)) {
			continue
		}
		for _, candidate := range candidates {
			if isFolder(filepath.Join(candidate, build.Path)) {
				return candidate, build.Path
			}
		}
	}
	return "", ""
}

// upToCheckout returns a directory and those above it, up to the top of its Git checkout. Outside of any, that is the directory alone.
func upToCheckout(folder string) []string {
	folders := []string{folder}
	for at := folder; !exists(filepath.Join(at, ".git")); folders = append(folders, at) {
		if absolute, err := filepath.Abs(at); err != nil || absolute == filepath.Dir(absolute) {
			return folders[:1]
		}
		at = filepath.Join(at, "..")
	}
	return folders
}

func relativePath(root, name string) string {
	root, _ = filepath.Abs(root) // Both have been read, so the working directory is known.
	name, _ = filepath.Abs(name)
	relative, _ := filepath.Rel(root, name)
	return relative
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
