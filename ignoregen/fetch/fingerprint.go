package fetch

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
)

// fingerprintOf returns the fingerprint of some files, together with what has the earlier one.
func fingerprintOf(earlier string, files ...*chart.File) string {
	hash := sha256.New()
	fmt.Fprintln(hash, earlier)
	for _, file := range files {
		fmt.Fprintf(hash, "%q %d\n", file.Name, len(file.Data))
		hash.Write(file.Data)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// addFilesToFingerprint makes the chart's fingerprint that of the whole result.
func (r *Result) addFilesToFingerprint() {
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		r.Fingerprint = fingerprintOf(r.Fingerprint, &chart.File{Name: name, Data: r.Files[name]})
	}
}
