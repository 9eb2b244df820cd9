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
	publicKeys   []crypto.PublicKey
}

// unindent undoes what embedding in YAML or JSON text does to a PEM block.
func unindent(block string) []byte {
	lines := strings.Split(strings.ReplaceAll(block, `\n`, "\n"), "\n")
	return []byte(strings.Join(collect(lines, strings.TrimSpace), "\n"))
}

func parseCredentials(words []string) credentials {
	var c credentials
	for _, word := range words {
		text := unindent(word)
		block, _ := pem.Decode(text)
		if block == nil {
			continue
		}
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			c.certificates = append(c.certificates, certificate)
			c.publicKeys = append(c.publicKeys, certificate.PublicKey)
		} else if key, err := keyutil.ParsePrivateKeyPEM(text); err == nil {
			if signer, ok := key.(crypto.Signer); ok {
				c.publicKeys = append(c.publicKeys, signer.Public())
			}
		}
	}
	return c
}

// belongsWith reports whether the two stop working together if only one is renewed.
func (c credentials) belongsWith(other credentials) bool {
	for _, key := range c.publicKeys {
		if public, ok := key.(interface{ Equal(crypto.PublicKey) bool }); ok && slices.ContainsFunc(other.publicKeys, public.Equal) {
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
