package carry

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/util/cert"

	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// ErrWouldReplace is wrapped by the error for a live password that a render could not keep. That error quotes no value.
var ErrWouldReplace = errors.New("the render would replace a live password")

// shortestDraw is the length below which a string could be anywhere by chance.
const shortestDraw = 5

// replay finds what each random call of the chart has given when the live objects were made.
type replay struct {
	*run
	// live has the live value in the place of each stand-in that was found.
	live map[string]string
	// isRenewed has the stand-in of each certificate that has to be issued anew.
	isRenewed map[string]bool
}

// newReplay also takes back the decision to keep a certificate that has to be issued anew, and the checksums that may cover it.
func newReplay(r *run) *replay {
	p := &replay{run: r, live: map[string]string{}, isRenewed: map[string]bool{}}
	for _, locate := range []func(standIn, base, live string) string{wholeField, byContext} {
		for _, draw := range r.survey.Trace.Draws {
			p.recover(draw.Text, locate)
			p.recover(draw.Key, locate)
		}
	}
	p.findRenewed()

	replacesLiveValue := false
	for _, f := range r.fields {
		isRenewed := func(draw render.Draw) bool { return p.isRenewed[draw.Text] }
		f.isKept = f.isKept && !slices.ContainsFunc(f.drawsAmong(r.survey.Trace.Draws), isRenewed)
		_, wasThere := r.Memory[nameOf(f.Object)][f.Path]
		isSecret := f.Content == analysis.Password && f.live == nil || f.Content == analysis.Certificate
		replacesLiveValue = replacesLiveValue || wasThere && isSecret && !f.isKept && f.In.Role() == manifest.Resource
	}
	for _, f := range r.fields {
		f.isKept = f.isKept && (f.Content != analysis.Checksum || !replacesLiveValue)
	}
	return p
}

// formsOf returns the ways in which a chart shows a random string and still lets it be read.
func formsOf(standIn string) []string {
	standIn = strings.TrimSpace(standIn)
	if len(standIn) < shortestDraw {
		return nil
	}
	return []string{standIn, base64.StdEncoding.EncodeToString([]byte(standIn)), strings.ToLower(standIn), strings.ToUpper(standIn)}
}

// shows reports whether the field holds or hashes a stand-in.
func (f *field) shows(standIn string) bool {
	if block, _ := pem.Decode([]byte(standIn)); block != nil {
		// A string may indent a block, and the start of each is the same.
		lines := strings.Split(strings.TrimSpace(standIn), "\n")
		standIn = slices.MaxFunc(lines[max(len(lines)-3, 1):len(lines)-1], func(a, b string) int { return len(a) - len(b) })
	}
	return slices.ContainsFunc(formsOf(standIn), func(form string) bool {
		return slices.ContainsFunc(f.Texts, func(text string) bool { return strings.Contains(text, form) })
	})
}

func (f *field) drawsAmong(draws []render.Draw) []render.Draw {
	return slices.DeleteFunc(slices.Clone(draws), func(draw render.Draw) bool { return !f.shows(draw.Text) && !f.shows(draw.Key) })
}

// recover looks for the live value of a stand-in in each layer of each field. It trusts only a field that was generated before.
func (p *replay) recover(standIn string, locate func(standIn, base, live string) string) {
	for _, f := range p.fields {
		if p.live[standIn] != "" || !f.varies || f.live == nil || f.Content == analysis.Checksum || f.Content == analysis.RestartMark {
			continue
		}
		bases, lives := analysis.Layers(fmt.Sprint(jsontree.At(f.In.Content, f.Field))), analysis.Layers(fmt.Sprint(f.live))
		for layer := range min(len(bases), len(lives)) {
			for i, form := range formsOf(standIn) {
				found := locate(form, bases[layer], lives[layer])
				if decoded, err := base64.StdEncoding.DecodeString(found); i == 1 && err == nil {
					found = string(decoded)
				}
				// The next layer has a whole block, with its line break.
				if found != "" && (i != 1 || form != bases[layer]) {
					p.live[standIn] = cmp.Or(p.live[standIn], found+standIn[len(strings.TrimRight(standIn, "\n")):])
				}
			}
		}
	}
}

func wholeField(standIn, base, live string) string {
	switch {
	case base == standIn:
		return live
	case strings.TrimSpace(base) == standIn:
		return strings.TrimSpace(live)
	}
	return ""
}

var pemBlock = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]+-----.*?-----END [A-Z ]+-----`)

// byContext finds the one place in the live text that has the same words before it as the stand-in has, and a value of its form.
func byContext(standIn, base, live string) string {
	value := fmt.Sprintf(`(\S{%d})`, min(len(standIn), 1000))
	if pemBlock.MatchString(standIn) {
		unindent := func(block string) string {
			return strings.Join(strings.FieldsFunc(indent.ReplaceAllString(block, "\n"), isLineBreak), "\n")
		}
		base, live, value = pemBlock.ReplaceAllStringFunc(base, unindent), pemBlock.ReplaceAllStringFunc(live, unindent), "("+pemBlock.String()+")"
	}
	before, after, isThere := strings.Cut(base, standIn)
	if !isThere {
		return ""
	}
	next := "$"
	if after != "" {
		next = regexp.QuoteMeta(string([]rune(after)[0]))
	}
	// The longest context that is still there counts, since the configuration around the value may have changed.
	for _, length := range []int{256, 64, 32, 16, 8, 4} {
		context := regexp.QuoteMeta(strings.ToValidUTF8(before[max(len(before)-length, 0):], ""))
		if len(before) < length {
			context = "^" + context
		}
		matches := regexp.MustCompile(context+value+next).FindAllStringSubmatch(live, 2)
		if len(matches) == 1 && !strings.Contains(base, matches[0][1]) {
			return matches[0][1]
		}
	}
	return ""
}

var indent = regexp.MustCompile(`(?:\n|\\n)[ \t]*`)

func isLineBreak(r rune) bool { return r == '\n' }

// findRenewed finds the certificates that a field needs and that are not live as they should be. Without its key a live CA can
// sign none of those, so it is renewed too, with all that it has signed.
func (p *replay) findRenewed() {
	draws := p.survey.Trace.Draws
	for _, draw := range draws {
		needs := func(standIn string) bool {
			deploysIt := func(f *field) bool { return !f.isKept && f.shows(standIn) && p.IsDeployed(f.In) }
			return p.live[standIn] == "" && slices.ContainsFunc(p.fields, deploysIt)
		}
		p.isRenewed[draw.Text] = draw.Key != "" && (needs(draw.Text) || needs(draw.Key) || p.isOutdated(draw))
	}
	for range draws {
		for _, draw := range draws {
			issuer := slices.IndexFunc(draws, func(other render.Draw) bool { return other.Text == draw.Issuer })
			if issuer >= 0 && (p.isRenewed[draw.Issuer] || p.isRenewed[draw.Text] && p.live[draws[issuer].Key] == "") {
				p.isRenewed[draw.Issuer], p.isRenewed[draw.Text] = true, true
			}
		}
	}
}

// isOutdated reports whether an upgrade finds a certificate with other names, or in the last third of its life.
func (p *replay) isOutdated(draw render.Draw) bool {
	wanted, _ := cert.ParseCertsPEM([]byte(draw.Text))
	live, _ := cert.ParseCertsPEM([]byte(p.live[draw.Text]))
	if len(wanted) == 0 || len(live) == 0 || !p.IsNewRevision {
		return false
	}
	names := func(c *x509.Certificate) string {
		return fmt.Sprint(c.Subject.CommonName, slices.Sorted(slices.Values(c.DNSNames)), c.IPAddresses)
	}
	return names(wanted[0]) != names(live[0]) || live[0].NotAfter.Sub(p.State.Time) < live[0].NotAfter.Sub(live[0].NotBefore)/3
}

// render returns a render with real values, of which all that are live are the live ones.
func (p *replay) render(ctx context.Context) ([]*manifest.Object, error) {
	if err := p.checkPasswords(); err != nil || !p.survey.IsSteered {
		return p.survey.Objects, err
	}
	replayed := map[render.Call]render.Draw{}
	for _, draw := range p.survey.Trace.Draws {
		if !p.isRenewed[draw.Text] {
			replayed[draw.Call] = render.Draw{Text: p.live[draw.Text], Key: p.live[draw.Key]}
		}
	}
	p.survey.Replay(replayed)
	sample, err := p.survey.Sample(ctx, render.Variant{Real: true})
	return sample.Objects, err
}

// checkPasswords returns an error if a string has to change, and the generated part that it has live was not found in it.
func (p *replay) checkPasswords() error {
	for _, f := range p.fields {
		note, wasGenerated := p.Memory[nameOf(f.Object)][f.Path]
		if f.Content != analysis.Password || f.isKept || f.live == nil || f.IsSalted || !p.IsDeployed(f.In) || p.Memory != nil && !wasGenerated {
			continue
		}
		draws := f.drawsAmong(p.survey.Trace.Draws)
		needed := max(min(note.Draws, len(draws)), 1)
		if len(slices.DeleteFunc(draws, func(draw render.Draw) bool { return p.live[draw.Text] == "" })) < needed {
			return fmt.Errorf("%w: %s %s has to change, and its generated part cannot be found in the live value. Set that part in the values, "+
				"or remove the key from the live Secret to get a new one", ErrWouldReplace, f.Object.Ref(), f.Field)
		}
	}
	return nil
}

// sharedWithKept returns a field's text with the live value of each kept field that it quotes, or "" if it quotes none.
// That is for the values which no replay can give back, such as a hash that serves as a password.
func sharedWithKept(f *field, fields []*field, objects []*manifest.Object) string {
	const shortest = 8
	layersOf := func(of *field) []string {
		i := slices.IndexFunc(objects, func(o *manifest.Object) bool { return o.Key == of.Object && o.Role() == of.In.Role() })
		if i < 0 || of.Object.Name == "" {
			return []string{""}
		}
		return analysis.Layers(jsontree.Get[string](objects[i].Content, jsontree.Split(of.Field)...))
	}
	layers := layersOf(f)
	text := layers[len(layers)-1]
	for _, kept := range fields {
		if !kept.isKept || !f.varies || kept.Content == analysis.Checksum {
			continue
		}
		fresh, live := layersOf(kept), analysis.Layers(fmt.Sprint(kept.live))
		if last := min(len(fresh), len(live)) - 1; len(fresh[last]) >= shortest {
			text = strings.ReplaceAll(text, fresh[last], live[last])
		}
	}
	if text == layers[len(layers)-1] {
		return ""
	}
	for range layers[1:] {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return text
}
