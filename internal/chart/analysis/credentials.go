package analysis

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"

	"k8s.io/client-go/util/keyutil"
)

// credentials are the certificates and keys in a field.
type credentials struct {
	certificates []*x509.Certificate
	// publicKeys has one key for each certificate and for each private key.
	publicKeys []crypto.PublicKey
}

// parseCredentials reads the words that are PEM blocks, and skips the others.
func parseCredentials(words []string) credentials {
	var c credentials
	for _, word := range words {
		c.add(unindent(word))
	}
	return c
}

func (c *credentials) add(text []byte) {
	block, _ := pem.Decode(text)
	if block == nil {
		return
	}
	if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
		c.certificates = append(c.certificates, certificate)
		c.publicKeys = append(c.publicKeys, certificate.PublicKey)
		return
	}
	key, err := keyutil.ParsePrivateKeyPEM(text)
	if err != nil {
		return
	}
	if signer, ok := key.(crypto.Signer); ok {
		c.publicKeys = append(c.publicKeys, signer.Public())
	}
}

// unindent undoes what embedding in YAML or JSON text does to a PEM block.
func unindent(block string) []byte {
	lines := strings.Split(strings.ReplaceAll(block, `\n`, "\n"), "\n")
	return []byte(strings.Join(mapSlice(lines, strings.TrimSpace), "\n"))
}

// belongsWith reports whether the two stop working together if only one is renewed:
// they share a key pair, or a certificate of one has signed a certificate of the other.
func (c credentials) belongsWith(other credentials) bool {
	for _, key := range c.publicKeys {
		public, canCompare := key.(interface{ Equal(crypto.PublicKey) bool })
		if canCompare && slices.ContainsFunc(other.publicKeys, public.Equal) {
			return true
		}
	}
	for _, mine := range c.certificates {
		for _, theirs := range other.certificates {
			if mine.CheckSignatureFrom(theirs) == nil || theirs.CheckSignatureFrom(mine) == nil {
				return true
			}
		}
	}
	return false
}
