// Package encrypted makes files as SOPS does, with a key of age that lives as long as the test.
package encrypted

import (
	"errors"
	"sync"

	"filippo.io/age"
	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
	sopsage "github.com/getsops/sops/v3/age"
	"github.com/getsops/sops/v3/cmd/sops/common"
	"github.com/getsops/sops/v3/cmd/sops/formats"
	"github.com/getsops/sops/v3/config"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

var identity = sync.OnceValue(func() *age.X25519Identity { return testkit.Must(age.GenerateX25519Identity()) })

// Key returns the private key.
func Key() string { return identity().String() }

// File encrypts the data of a Secret in YAML, or all values of another format, which the name gives.
func File(name, plain string) string {
	store := common.StoreForFormat(formats.FormatForPath(name), config.NewStoresConfig())
	tree := sops.Tree{Branches: testkit.Must(store.LoadPlainFile([]byte(plain))), Metadata: sops.Metadata{
		Version: "3.13.2", KeyGroups: []sops.KeyGroup{{testkit.Must(sopsage.MasterKeyFromRecipient(identity().Recipient().String()))}},
	}}
	if formats.IsYAMLFile(name) {
		tree.Metadata.EncryptedRegex = "^(data|stringData)$"
	}
	key, failures := tree.GenerateDataKey()
	testkit.Check(errors.Join(failures...))
	testkit.Check(common.EncryptTree(common.EncryptTreeOpts{Tree: &tree, DataKey: key, Cipher: aes.NewCipher()}))
	return string(testkit.Must(store.EmitEncryptedFile(tree)))
}
