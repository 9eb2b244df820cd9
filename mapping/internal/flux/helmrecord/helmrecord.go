// Package helmrecord reads the Secret in which Helm keeps one revision of a release.
//
// Helm's own reader is not used, because Helm 3's types drop the apply method that Helm 4 records.
package helmrecord

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// maxBytes is far more than a Secret of 1 MiB holds of any real chart.
const maxBytes = 128 << 20

// Record is one revision of a release. Its manifest holds the values of Secrets.
type Record struct {
	// Manifest is all that was applied, after the post-renderers. It has neither hooks nor the crds/ directory.
	Manifest string `json:"manifest"`
	Info     struct {
		LastDeployed time.Time `json:"last_deployed"`
	} `json:"info"`
	// ApplyMethod is "ssa" or "csa". Helm 3 leaves it empty, and applies on the client's side.
	ApplyMethod string `json:"apply_method"`
}

// ServerSide reports whether the revision was applied on the server's side.
func (r *Record) ServerSide() bool { return r.ApplyMethod == "ssa" }

// SecretName returns the name of the Secret that holds a revision.
func SecretName(release string, revision int) string {
	return fmt.Sprintf("sh.helm.release.v1.%s.v%d", release, revision)
}

// Key is the Secret's only key.
const Key = "release"

// Decode reads the value of [Key]. Its error never quotes the record.
func Decode(value string) (*Record, error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(value)))
	var record Record
	if err == nil {
		err = json.NewDecoder(io.LimitReader(unzipped, maxBytes)).Decode(&record)
	}
	if err != nil {
		return nil, errors.New("the Secret does not hold a record of Helm's")
	}
	return &record, nil
}
