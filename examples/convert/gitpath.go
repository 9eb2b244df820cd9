package main

import (
	"os"
	"path/filepath"
)

// pathInCheckout returns where a folder is, or will be, in the Git checkout around it.
// The root, if there is one, counts as a checkout. Outside of any, the path is ".".
func pathInCheckout(folder, root string) (string, error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	rootInfo, _ := os.Stat(root) // nil without a root
	for at := absolute; ; at = filepath.Dir(at) {
		info, _ := os.Stat(at) // nil if it is yet to be made
		if _, err := os.Stat(filepath.Join(at, ".git")); err == nil || os.SameFile(info, rootInfo) {
			relative, err := filepath.Rel(at, absolute)
			return filepath.ToSlash(relative), err
		}
		if at == filepath.Dir(at) {
			return ".", nil
		}
	}
}
