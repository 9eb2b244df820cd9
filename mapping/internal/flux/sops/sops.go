// Package sops decrypts files with the SOPS library, and with the keys that a Flux Kustomization's Secret has.
package sops

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
	"github.com/getsops/sops/v3/age"
	"github.com/getsops/sops/v3/config"
	"github.com/getsops/sops/v3/hcvault"
	"github.com/getsops/sops/v3/keyservice"
	"github.com/getsops/sops/v3/stores/dotenv"
	"github.com/getsops/sops/v3/stores/ini"
	sopsjson "github.com/getsops/sops/v3/stores/json"
	sopsyaml "github.com/getsops/sops/v3/stores/yaml"
	"google.golang.org/grpc"
)

// ErrNoKey means that none of the keys opens a file.
var ErrNoKey = errors.New("no key at hand opens it")

// errDamaged stands for every other failure, since the library's errors quote the file.
var errDamaged = errors.New("it is not as SOPS has written it")

// storeFor returns the format of a file by its name.
func storeFor(name string) sops.Store {
	stores := config.NewStoresConfig()
	switch path.Ext(name) {
	case ".yaml", ".yml":
		return sopsyaml.NewStore(&stores.YAML)
	case ".json":
		return sopsjson.NewStore(&stores.JSON)
	case ".env":
		return dotenv.NewStore(&stores.Dotenv)
	case ".ini":
		return ini.NewStore(&stores.INI)
	}
	return sopsjson.NewBinaryStore(&stores.JSONBinary)
}

// load goes by the content, since a Secret's key may have another extension than the file that it was made from.
func load(content []byte) (tree sops.Tree, err error) {
	for _, format := range []string{".json", ".env", ".ini", ".yaml"} {
		if tree, err = storeFor(format).LoadEncryptedFile(content); err == nil {
			return tree, nil
		}
	}
	return tree, errDamaged
}

// Decrypt returns a file in plain, in the format that its name gives. The keys are the data of Flux's Secret.
// A cloud's KMS is asked with the identity of this process. Like Flux, it checks no MAC, since kustomize changes what that covers.
func Decrypt(ctx context.Context, name string, content []byte, keys map[string][]byte) (_ []byte, err error) {
	defer func() {
		if recover() != nil {
			err = errDamaged // The library panics on a ciphertext that is cut short.
		}
	}()
	tree, err := load(content)
	if err != nil {
		return nil, err
	}
	dataKey, err := tree.Metadata.GetDataKeyWithKeyServices([]keyservice.KeyServiceClient{keyring{ctx: ctx, keys: keys}},
		sops.DefaultDecryptionOrder)
	if err != nil {
		return nil, ErrNoKey
	}
	if _, err := tree.Decrypt(dataKey, aes.NewCipher()); err != nil {
		return nil, errDamaged
	}
	return emit(name, tree)
}

func emit(name string, tree sops.Tree) ([]byte, error) {
	plain, err := storeFor(name).EmitPlainFile(tree.Branches)
	if err != nil {
		return nil, errDamaged
	}
	return plain, nil
}

// StandIn returns a file with a string in the place of each encrypted value. That text is valid base64, and changes with the value.
func StandIn(name string, content []byte) ([]byte, error) {
	tree, err := load(content)
	if err != nil {
		return nil, err
	}
	if _, err := tree.Decrypt(nil, standIns{}); err != nil {
		return nil, errDamaged
	}
	return emit(name, tree)
}

type standIns struct{ sops.Cipher }

func (standIns) Decrypt(ciphertext string, _ []byte, _ string) (any, error) {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "encrypted-%.4x", sha256.Sum256([]byte(ciphertext)))), nil
}

// keyring answers the library's requests for a data key. It never reads the keys of this machine's user, nor starts gpg.
type keyring struct {
	keyservice.KeyServiceClient
	ctx  context.Context //nolint:containedctx // The library passes none of the caller's on.
	keys map[string][]byte
}

func (k keyring) Decrypt(_ context.Context, request *keyservice.DecryptRequest, _ ...grpc.CallOption) (*keyservice.DecryptResponse, error) {
	var response keyservice.DecryptResponse
	var err error
	switch key := request.GetKey(); {
	case key.GetAgeKey() != nil:
		response.Plaintext, err = k.openWithAge(request.GetCiphertext())
	case key.GetPgpKey() != nil:
		response.Plaintext, err = k.openWithPGP(request.GetCiphertext())
	case key.GetVaultKey() != nil && k.keys["sops.vault-token"] != nil:
		vault := hcvault.NewMasterKey(key.GetVaultKey().GetVaultAddress(), key.GetVaultKey().GetEnginePath(), key.GetVaultKey().GetKeyName())
		hcvault.Token(bytes.TrimSpace(k.keys["sops.vault-token"])).ApplyToMasterKey(vault)
		vault.EncryptedKey = string(request.GetCiphertext())
		response.Plaintext, err = vault.DecryptContext(k.ctx)
	case key.GetKmsKey() != nil || key.GetGcpKmsKey() != nil || key.GetAzureKeyvaultKey() != nil:
		return keyservice.Server{}.Decrypt(k.ctx, request)
	default:
		err = ErrNoKey
	}
	return &response, err
}

func (k keyring) named(extension string) (keys [][]byte) {
	for name, key := range k.keys {
		if path.Ext(name) == extension {
			keys = append(keys, key)
		}
	}
	return keys
}

func (k keyring) openWithAge(ciphertext []byte) ([]byte, error) {
	var identities age.ParsedIdentities
	for _, key := range k.named(".agekey") {
		_ = identities.Import(string(key)) // Another key may do.
	}
	if len(identities) == 0 {
		return nil, ErrNoKey
	}
	master := &age.MasterKey{EncryptedKey: string(ciphertext)}
	identities.ApplyToMasterKey(master)
	return master.Decrypt()
}

func (k keyring) openWithPGP(ciphertext []byte) ([]byte, error) {
	var ring openpgp.EntityList
	for _, key := range k.named(".asc") {
		entities, _ := openpgp.ReadArmoredKeyRing(bytes.NewReader(key)) // Another key may do.
		ring = append(ring, entities...)
	}
	block, err := armor.Decode(bytes.NewReader(ciphertext))
	if err != nil {
		return nil, err
	}
	message, err := openpgp.ReadMessage(block.Body, ring, nil, nil)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(message.UnverifiedBody)
}
