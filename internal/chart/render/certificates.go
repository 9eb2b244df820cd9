package render

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
)

// generation identifies one call of a real function that draws its own random values.
type generation struct {
	draw, call          int
	template, arguments string
}

// generate calls a real function once for each draw, so that renders which
// differ in something else agree on its result.
func (s *steering) generate(function string, args ...any) (any, error) {
	s.nextRandomCall()
	key := generation{
		draw:      s.variant.Draw,
		call:      s.randomCalls,
		template:  s.template,
		arguments: fmt.Sprint(function, args),
	}
	if result, ok := s.generated[key]; ok {
		return result, nil
	}
	result, err := callReal(function, args...)
	if err == nil {
		s.generated[key] = result
	}
	return result, err
}

// cheapKey returns an Ed25519 key in place of an RSA key, which takes thousands of times as long to make.
func (s *steering) cheapKey() string {
	key := ed25519.NewKeyFromSeed(s.randomBytes(ed25519.SeedSize))
	der, _ := x509.MarshalPKCS8PrivateKey(key) // This fails only for an unknown type of key.
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

// GenPrivateKey returns a cheap key, whichever of the known algorithms is asked for.
func (s *steering) GenPrivateKey(algorithm string) (any, error) {
	switch algorithm {
	case "", "rsa", "dsa", "ecdsa", "ed25519":
		return s.cheapKey(), nil
	}
	return callReal("genPrivateKey", algorithm)
}

// GenCA makes a real CA for a cheap key.
func (s *steering) GenCA(name string, days int) (any, error) {
	return s.GenCAWithKey(name, days, s.cheapKey())
}

// GenCAWithKey makes a real CA, once for each draw.
func (s *steering) GenCAWithKey(name string, days int, key string) (any, error) {
	return s.generate("genCAWithKey", name, days, key)
}

// GenSelfSignedCert makes a real certificate for a cheap key.
func (s *steering) GenSelfSignedCert(name string, ips, hosts []any, days int) (any, error) {
	return s.GenSelfSignedCertWithKey(name, ips, hosts, days, s.cheapKey())
}

// GenSelfSignedCertWithKey makes a real certificate, once for each draw.
func (s *steering) GenSelfSignedCertWithKey(name string, ips, hosts []any, days int, key string) (any, error) {
	return s.generate("genSelfSignedCertWithKey", name, ips, hosts, days, key)
}

// GenSignedCert makes a real certificate for a cheap key.
func (s *steering) GenSignedCert(name string, ips, hosts []any, days int, ca any) (any, error) {
	return s.GenSignedCertWithKey(name, ips, hosts, days, ca, s.cheapKey())
}

// GenSignedCertWithKey makes a real certificate, once for each draw.
func (s *steering) GenSignedCertWithKey(name string, ips, hosts []any, days int, ca any, key string) (any, error) {
	return s.generate("genSignedCertWithKey", name, ips, hosts, days, ca, key)
}
