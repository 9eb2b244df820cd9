package sops_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/encrypted"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/internal/flux/sops"
)

func file(name string) []byte {
	plain := map[string]string{"secret.yaml": "kind: Secret\nstringData: {key: hunter2}", "vars.env": "KEY=hunter2"}
	return []byte(encrypted.File(name, plain[name]))
}

func TestDecrypt(t *testing.T) {
	t.Parallel()
	keys := map[string][]byte{"broken.agekey": []byte("x"), "a.agekey": []byte(encrypted.Key())}
	for name, want := range map[string]string{"secret.yaml": "key: hunter2", "vars.env": "KEY=hunter2"} {
		testkit.Equal(t, name, true, strings.Contains(string(testkit.Must(sops.Decrypt(t.Context(), name, file(name), keys))), want))
		_, err := sops.Decrypt(t.Context(), name, file(name), map[string][]byte{"a.txt": []byte(encrypted.Key())})
		testkit.Equal(t, name+" without a key", true, errors.Is(err, sops.ErrNoKey))

		standIn := string(testkit.Must(sops.StandIn(name, file(name))))
		testkit.Equal(t, name+" with stand-ins: "+standIn, false, strings.Contains(standIn, "ENC[") || strings.Contains(standIn, "hunter2"))
	}
}

func FuzzDecrypt(f *testing.F) {
	f.Add(file("secret.yaml"))
	f.Add(file("vars.env"))
	f.Add([]byte(strings.Replace(string(file("secret.yaml")), ",iv:", ",iv:AAAA", 1)))
	f.Fuzz(func(t *testing.T, content []byte) {
		// Only age is tried, since the other kinds of keys name a server.
		if strings.Contains(strings.ToLower(string(content)), "kms") || strings.Contains(string(content), "azure") {
			return
		}
		_, err := sops.Decrypt(t.Context(), "a.yaml", content, map[string][]byte{"a.agekey": []byte(encrypted.Key())})
		_, other := sops.StandIn("a.yaml", content)
		if err = errors.Join(err, other); err != nil && len(err.Error()) > 80 {
			t.Errorf("the error may quote the file: %v", err)
		}
	})
}
