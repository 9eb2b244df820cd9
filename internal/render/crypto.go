package render

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
)

// generation identifies one call of a real function that draws its own random values.
type generation struct {
	draw, call          int
	template, arguments string
}

// generate calls a real function once for each draw, so that renders which
// differ in something else agree on its result.
func (s *steering) generate(function string, args ...any) (any, error) {
	s.nextDraw()
	key := generation{draw: s.variant.Draw, call: s.draws, template: s.template, arguments: fmt.Sprint(function, args)}
	if result, ok := s.generated[key]; ok {
		return result, nil
	}
	result, err := callReal(function, args...)
	if err == nil {
		s.generated[key] = result
	}
	return result, err
}

// cheapKey stands in for an RSA key, which takes thousands of times as long to make.
func (s *steering) cheapKey() string {
	der, _ := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(s.randomBytes(ed25519.SeedSize))) // fails only for unknown key types
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

func (s *steering) GenPrivateKey(algorithm string) (any, error) {
	switch algorithm {
	case "", "rsa", "dsa", "ecdsa", "ed25519":
		return s.cheapKey(), nil
	}
	return callReal("genPrivateKey", algorithm)
}

func (s *steering) GenCA(name string, days int) (any, error) {
	return s.GenCAWithKey(name, days, s.cheapKey())
}

func (s *steering) GenCAWithKey(name string, days int, key string) (any, error) {
	return s.generate("genCAWithKey", name, days, key)
}

func (s *steering) GenSelfSignedCert(name string, ips, hosts []any, days int) (any, error) {
	return s.GenSelfSignedCertWithKey(name, ips, hosts, days, s.cheapKey())
}

func (s *steering) GenSelfSignedCertWithKey(name string, ips, hosts []any, days int, key string) (any, error) {
	return s.generate("genSelfSignedCertWithKey", name, ips, hosts, days, key)
}

func (s *steering) GenSignedCert(name string, ips, hosts []any, days int, ca any) (any, error) {
	return s.GenSignedCertWithKey(name, ips, hosts, days, ca, s.cheapKey())
}

func (s *steering) GenSignedCertWithKey(name string, ips, hosts []any, days int, ca any, key string) (any, error) {
	return s.generate("genSignedCertWithKey", name, ips, hosts, days, ca, key)
}

// Bcrypt has the shape of the real hash without its deliberate slowness.
func (s *steering) Bcrypt(password string) string {
	const maxPassword = 72
	if len(password) > maxPassword {
		return "failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes"
	}
	salt := s.RandAlphaNum(22)
	hash := fmt.Sprintf("%s%x", salt, sha256.Sum256([]byte(salt+password)))[:53]
	s.trace.Hashes = append(s.trace.Hashes, Hash{Input: password, Output: hash})
	return "$2a$10$" + hash
}

func (s *steering) Htpasswd(user, password string) string {
	if strings.Contains(user, ":") {
		return "invalid username: " + user
	}
	return user + ":" + s.Bcrypt(password)
}

func (s *steering) EncryptAES(password, plaintext string) (any, error) {
	output, err := s.generate("encryptAES", password, plaintext)
	s.trace.Hashes = append(s.trace.Hashes, Hash{Input: plaintext, Output: fmt.Sprint(output)})
	return output, err
}

// digest calls a deterministic function and records what went into it.
func (s *steering) digest(function, input string, args ...any) (any, error) {
	output, err := callReal(function, args...)
	s.trace.Hashes = append(s.trace.Hashes, Hash{Input: input, Output: fmt.Sprint(output)})
	return output, err
}

func (s *steering) Sha1sum(input string) (any, error)   { return s.digest("sha1sum", input, input) }
func (s *steering) Sha256sum(input string) (any, error) { return s.digest("sha256sum", input, input) }
func (s *steering) Sha512sum(input string) (any, error) { return s.digest("sha512sum", input, input) }

// Adler32sum is how charts turn a random text into a number, to take it modulo a small one.
func (s *steering) Adler32sum(input string) (any, error) {
	if s.trace.Has(Random) {
		s.note(FewOutcomes)
	}
	return s.digest("adler32sum", input, input)
}

func (s *steering) DerivePassword(counter uint32, kind, password, user, site string) (any, error) {
	return s.digest("derivePassword", password+" "+user+" "+site, counter, kind, password, user, site)
}
