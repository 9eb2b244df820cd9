// Package outdir is the format of the output directory. Package cutover writes the
// directory, and package live reads it and updates it as releases move.
//
//	applications/NAME.yaml              one Application
//	applications/.cutover/NAME.record   what the cut-over has to know of its release
//	repositories/NAME.yaml              a repository Secret that is ready to be applied
//	repositories/NAME.yaml.template     one that waits for its credentials
//	wrappers/NAME/                      a Kustomize wrapper
//	values/NAME.yaml                    the values of one Application
//	kustomizations/NAME/                the overlay of one Application
//	projects/NAME.yaml                  the AppProject of one tenant
//	applications/.cutover/NAME.idle     the record of a Kustomization that needs no Application
//	variables.yaml                      the variables that the repository does not have
//	github-workflow.yaml                the check to run on each pull request
//	plugin/                             in place of the first three, what installs the plugin, and one record for all
//	root.yaml, argocd-cm.patch.yaml, kustomization.yaml, PLAN.md
//
// The first line of each file is a stamp with the checksum of the rest. A file
// whose stamp no longer fits has been edited by a person, and is never overwritten.
package outdir

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/argobridge/argobridge/internal/folder"
)

// The names in the directory.
const (
	Applications    = "applications"
	Repositories    = "repositories"
	RootFile        = "root.yaml"
	VariablesFile   = "variables.yaml"
	ConfigPatchFile = "argocd-cm.patch.yaml"
	// TemplateSuffix keeps kubectl, kustomize and Argo CD from reading a file.
	TemplateSuffix = ".template"
)

// ApplicationFile returns the path of an Application's file.
func ApplicationFile(name string) string { return path.Join(Applications, name+".yaml") }

// ProjectFile returns the path of an AppProject's file.
func ProjectFile(name string) string { return path.Join("projects", name+".yaml") }

// RepositoryFile returns the path of a repository Secret's file.
func RepositoryFile(name string) string { return path.Join(Repositories, name+".yaml") }

var stampLine = regexp.MustCompile(`^(?:#|<!--) Written by argobridge \(([0-9a-f]{16})\).*\n`)

// Checksum is that of a file's content after the stamp.
func Checksum(body []byte) string {
	// Git may change line endings on checkout.
	sum := sha256.Sum256(bytes.ReplaceAll(body, []byte("\r\n"), []byte("\n")))
	return fmt.Sprintf("%x", sum[:8])
}

// Stamped returns a file's content with its stamp.
func Stamped(name string, body []byte) []byte {
	line := "Written by argobridge (" + Checksum(body) + "). Once edited, it is no longer updated."
	if strings.HasSuffix(name, ".md") {
		return append([]byte("<!-- "+line+" -->\n"), body...)
	}
	return append([]byte("# "+line+"\n"), body...)
}

// ReadStamp returns the checksum in a file's stamp, or "" if it has none, and whether the file still fits it.
func ReadStamp(content []byte) (checksum string, intact bool) {
	match := stampLine.FindSubmatch(content)
	if match == nil {
		return "", false
	}
	return string(match[1]), string(match[1]) == Checksum(content[len(match[0]):])
}

// Replace writes a file atomically.
func Replace(root *os.Root, name string, content []byte) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if path.Dir(name) == Repositories {
		// It may hold credentials, and a checkout gives every file to all users.
		mode = 0o600
		if err := root.Chmod(name, mode); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return folder.Replace(root, name, content, mode)
}
