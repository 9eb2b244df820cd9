package render

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"reflect"
	"time"
)

// A chart that is deployed needs real random values, and must get back those that are live. So each call for a random
// text or a certificate is noted as a [Draw], and a render with [Variant.Real] can be given its results beforehand.

// Call names one call of such a function. It is the same in all renders of a chart with one set of values.
type Call struct {
	Template string
	Index    int
}

// Draw is the result of a call.
type Draw struct {
	Call
	// Text is a random string, a private key or a certificate. Key is set for a certificate, and Issuer, in PEM, if a CA has signed it.
	Text, Key, Issuer string
}

// State is that of a release which is rendered to be deployed. The zero value is an install, now.
type State struct {
	// Revision counts from 1, which is the install.
	Revision int
	Time     time.Time
	// HasFixedClock keeps every variant at that time, and Fixed has the strings that some calls give in all of them.
	HasFixedClock bool
	Fixed         map[Call]string
}

// Replay sets what some calls give in a render with [Variant.Real].
func (r *Renderer) Replay(draws map[Call]Draw) { r.replayed = draws }

func (s *steering) nextCall() Call {
	s.draws++
	return Call{s.template, s.draws}
}

// drawText returns the stand-in, or in a real render what the function gives.
func (s *steering) drawText(standIn, function string, args ...any) string {
	draw := Draw{Call: s.nextCall(), Text: standIn}
	switch fixed, isFixed := s.opts.State.Fixed[draw.Call]; {
	case isFixed:
		return fixed
	case !s.variant.Real:
	case s.replayed[draw.Call].Text != "":
		draw.Text = s.replayed[draw.Call].Text
	default:
		text, _ := callReal(function, args...) // These functions return no error.
		draw.Text = fmt.Sprint(text)
	}
	s.trace.Draws = append(s.trace.Draws, draw)
	return draw.Text
}

// drawCertificate takes the arguments of a function such as genCA. The key is empty unless the template has given one.
func (s *steering) drawCertificate(function, key string, issuer any, args ...any) (certificate any, err error) {
	draw := Draw{Call: s.nextCall(), Issuer: fieldOf(issuer, "Cert")}
	if issuer != nil {
		args = append(args, issuer)
	}
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	switch replayed := s.replayed[draw.Call]; {
	case s.variant.Real && replayed.Text != "":
		s.recordUse(Random)
		// A certificate is replayed without its key only if nothing needs that, so any will do.
		anyKey, _ := callReal("genPrivateKey", "ed25519")
		certificate, err = callReal("buildCustomCert", encode(replayed.Text), encode(cmp.Or(key, replayed.Key, fmt.Sprint(anyKey))))
	case s.variant.Real && key == "":
		s.recordUse(Random)
		certificate, err = callReal(function, args...)
	case key == "":
		certificate, err = s.generate(function+"WithKey", append(args, s.cheapKey())...)
	default:
		certificate, err = s.generate(function+"WithKey", append(args, key)...)
	}
	draw.Text, draw.Key = fieldOf(certificate, "Cert"), fieldOf(certificate, "Key")
	s.trace.Draws = append(s.trace.Draws, draw)
	return certificate, err
}

// fieldOf reads the type that Helm's functions have for a certificate, which is not exported.
func fieldOf(certificate any, name string) string {
	if value := reflect.ValueOf(certificate); value.Kind() == reflect.Struct {
		return value.FieldByName(name).String()
	}
	return ""
}
