package helmrecord_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/internal/flux/helmrecord"
)

func encode(record []byte) string {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	testkit.Must(writer.Write(record))
	testkit.Check(writer.Close())
	return base64.StdEncoding.EncodeToString(zipped.Bytes())
}

// FuzzDecode checks that a manifest comes back as Helm stored it, and that an error quotes nothing of a broken record.
func FuzzDecode(f *testing.F) {
	f.Add("kind: Secret\n")
	f.Add(`{"info": {"last_deployed": "hunter2"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, value := range []string{text, encode([]byte(text))} {
			if _, err := helmrecord.Decode(value); err != nil && strings.Contains(err.Error(), "hunter2") {
				t.Errorf("the error quotes the record: %v", err)
			}
		}
		if utf8.ValidString(text) {
			stored := encode(testkit.Must(json.Marshal(map[string]string{"manifest": text})))
			testkit.Equal(t, "manifest", text, testkit.Must(helmrecord.Decode(stored)).Manifest)
		}
	})
}
