package render

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// This file replaces the functions that hide their input. The trace records that
// input, so that the analysis can tell what a change to a hash would stand for.

func (s *steering) recordHash(input, output string) {
	s.trace.Hashes = append(s.trace.Hashes, Hash{Input: input, Output: output})
}

// Bcrypt has the shape of the real hash, without its deliberate slowness.
func (s *steering) Bcrypt(password string) string {
	const (
		maxPasswordLength = 72
		saltLength        = 22
		saltAndHashLength = 53
	)
	if len(password) > maxPasswordLength {
		// The real function too returns its error as text.
		return "failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes"
	}
	salt := s.randomText(saltLength, lower, upper, digits)
	if s.variant.Real {
		hash, _ := callReal("bcrypt", password) // It returns no error.
		return fmt.Sprint(hash)
	}
	hash := fmt.Sprintf("%s%x", salt, sha256.Sum256([]byte(salt+password)))[:saltAndHashLength]
	s.recordHash(password, hash)
	return "$2a$10$" + hash
}

// Htpasswd returns a line of a password file, with the hash of Bcrypt.
func (s *steering) Htpasswd(user, password string) string {
	if strings.Contains(user, ":") {
		return "invalid username: " + user
	}
	return user + ":" + s.Bcrypt(password)
}

// EncryptAES calls the real function, whose output is random, once for each draw.
func (s *steering) EncryptAES(password, plaintext string) (any, error) {
	output, err := s.generate("encryptAES", password, plaintext)
	s.recordHash(plaintext, fmt.Sprint(output))
	return output, err
}

// digest calls a deterministic function with args, and records input as what went into it.
func (s *steering) digest(function, input string, args ...any) (any, error) {
	output, err := callReal(function, args...)
	s.recordHash(input, fmt.Sprint(output))
	return output, err
}

// Sha1sum calls the real function and records its input.
func (s *steering) Sha1sum(input string) (any, error) { return s.digest("sha1sum", input, input) }

// Sha256sum calls the real function and records its input.
func (s *steering) Sha256sum(input string) (any, error) { return s.digest("sha256sum", input, input) }

// Sha512sum calls the real function and records its input.
func (s *steering) Sha512sum(input string) (any, error) { return s.digest("sha512sum", input, input) }

// Adler32sum also asks for more draws. Charts use it to turn a random string
// into a number, which they then take modulo a small one.
func (s *steering) Adler32sum(input string) (any, error) {
	if s.trace.Has(Random) {
		s.recordUse(FewOutcomes)
	}
	return s.digest("adler32sum", input, input)
}

// DerivePassword calls the real function and records the strings that went into it.
func (s *steering) DerivePassword(counter uint32, kind, password, user, site string) (any, error) {
	return s.digest("derivePassword", password+" "+user+" "+site, counter, kind, password, user, site)
}
