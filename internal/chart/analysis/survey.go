package analysis

import (
	"context"
	"reflect"
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// Survey is what varies in a chart that is about to be deployed. It has neither rules nor findings.
type Survey struct {
	*sampler.Sampler
	// Objects is the base render. It has stand-ins if the survey is steered.
	Objects []*manifest.Object
	Trace   render.Trace
	Fields  []Generated
	// Names are those of the objects that have another in each render.
	Names     []string
	IsSteered bool
	// HasOtherStandIns is set if stand-ins may have shaped more than the Fields.
	HasOtherStandIns bool

	analyzer *analyzer
}

// Generated is a field that varies, and what it is made from.
type Generated struct {
	Varying
	// In is the object of the base render.
	In *manifest.Object
	// Texts are the field's decoded text, and what was hashed to make it.
	Texts []string
	// IsSalted is set for a hash of something fixed, which varies only by its salt.
	IsSalted bool
}

// NewSurvey renders a chart as often as its templates call for. For one that generates nothing, that is once.
func NewSurvey(ctx context.Context, c *chart.Chart, opts sampler.Options, parser *manifest.Parser) (*Survey, error) {
	s, samples, err := sampleChart(ctx, c, opts, parser)
	if err != nil {
		return nil, err
	}
	a := newAnalyzer(samples, s.Values())
	base := a.base()
	survey := &Survey{
		Sampler: s, Objects: slices.Concat(base.objects, base.idleHooks), Trace: base.trace, IsSteered: a.isSteered(), analyzer: a,
	}
	for _, d := range a.differences {
		switch d.kind {
		case valueVaries:
			inputs, isHash := a.contrasts(d)[0].hashInputs()
			survey.Fields = append(survey.Fields, Generated{
				Varying: a.varyingOf(d), In: d.object, Texts: a.ingredientsOf(d).texts, IsSalted: isHash && inputs.base == inputs.other,
			})
		case nameVaries:
			survey.Names, survey.HasOtherStandIns = append(survey.Names, d.object.Name), true
		case shapeVaries, presenceVaries:
			survey.HasOtherStandIns = true
		case orderVaries:
		}
	}
	for _, other := range samples {
		survey.HasOtherStandIns = survey.HasOtherStandIns || !reflect.DeepEqual(other.idleHooks, base.idleHooks)
	}
	return survey, nil
}

// Drifting returns the fields that another controller sets in the cluster, such as autoscaled replicas or an injected CA.
func (s *Survey) Drifting() (fields []Generated) {
	for _, o := range s.analyzer.resources() {
		for _, change := range controllerChanges {
			for _, f := range change.fields(&s.analyzer.evidence, o) {
				if !change.byAPIServer {
					fields = append(fields, Generated{Object: o.Key, Field: f.path.pointer(), Path: f.path.jq(), In: o})
				}
			}
		}
	}
	return fields
}

// Layers returns a string, and then what is inside each layer of base64 around it.
func Layers(text string) []string {
	if inner, isEncoded := decodeText(text); isEncoded {
		return append([]string{text}, Layers(inner)...)
	}
	return []string{text}
}
