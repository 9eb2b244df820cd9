package render

import (
	"math"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// MustToToml writes TOML as the Helm of the render does.
func (s *steering) MustToToml(value any) (string, error) {
	if s.opts.Helm == Helm3 {
		value = withoutExponents(value)
	}
	var text strings.Builder
	err := toml.NewEncoder(&text).Encode(value)
	return text.String(), err
}

// ToToml is MustToToml, but like Helm's function it returns an error as its text.
func (s *steering) ToToml(value any) string {
	text, err := s.MustToToml(value)
	if err != nil {
		return err.Error()
	}
	return text
}

// withoutExponents prepares a copy of a value in which each number is spelled out.
// The TOML library did that up to Helm 3.19, the last Helm 3 that Argo CD has.
func withoutExponents(value any) any {
	return jsontree.Map(value, func(leaf any) any {
		switch leaf := leaf.(type) {
		case chartutil.Values:
			return withoutExponents(map[string]any(leaf))
		case float64:
			if !strings.Contains(strconv.FormatFloat(leaf, 'g', -1, 64), "e") {
				return leaf
			}
			if leaf == math.Trunc(leaf) {
				return tomlLiteral(strconv.FormatFloat(leaf, 'f', -1, 64) + ".0")
			}
			return tomlLiteral(strconv.FormatFloat(leaf, 'f', -1, 64))
		}
		return leaf
	})
}

// tomlLiteral is written without quotes.
type tomlLiteral string

// MarshalTOML implements toml.Marshaler.
func (l tomlLiteral) MarshalTOML() ([]byte, error) { return []byte(l), nil }
