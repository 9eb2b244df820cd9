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

// GenPrivateKey has a cheap key as its stand-in, whichever of the known algorithms is asked for.
func (s *steering) GenPrivateKey(algorithm string) (any, error) {
	switch algorithm {
	case "", "rsa", "dsa", "ecdsa", "ed25519":
		return s.drawText(s.cheapKey(), "genPrivateKey", algorithm), nil
	}
	return callReal("genPrivateKey", algorithm)
}

// GenCA makes a real CA, for a cheap key unless the render is real.
func (s *steering) GenCA(name string, days int) (any, error) { return s.GenCAWithKey(name, days, "") }

// GenCAWithKey makes a real CA, once for each draw.
func (s *steering) GenCAWithKey(name string, days int, key string) (any, error) {
	return s.drawCertificate("genCA", key, nil, name, days)
}

// GenSelfSignedCert makes a real certificate, for a cheap key unless the render is real.
func (s *steering) GenSelfSignedCert(name string, ips, hosts []any, days int) (any, error) {
	return s.GenSelfSignedCertWithKey(name, ips, hosts, days, "")
}

// GenSelfSignedCertWithKey makes a real certificate, once for each draw.
func (s *steering) GenSelfSignedCertWithKey(name string, ips, hosts []any, days int, key string) (any, error) {
	return s.drawCertificate("genSelfSignedCert", key, nil, name, ips, hosts, days)
}

// GenSignedCert makes a real certificate, for a cheap key unless the render is real.
func (s *steering) GenSignedCert(name string, ips, hosts []any, days int, ca any) (any, error) {
	return s.GenSignedCertWithKey(name, ips, hosts, days, ca, "")
}

// GenSignedCertWithKey makes a real certificate, once for each draw.
func (s *steering) GenSignedCertWithKey(name string, ips, hosts []any, days int, ca any, key string) (any, error) {
	return s.drawCertificate("genSignedCert", key, ca, name, ips, hosts, days)
}
