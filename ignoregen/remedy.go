package ignoregen

import (
	"context"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/remedy"
)

// Remedy is a set of values under which a chart generates less, and what those values need.
type Remedy struct {
	// Values go over the ones that the chart was given. They are empty if no setting helps.
	Values map[string]any `json:"values"`
	// Secrets have to exist before the values are used.
	Secrets []NeededSecret `json:"secrets,omitempty"`
	// NeedsCertManager is set if the values make the chart rely on cert-manager.
	NeedsCertManager bool `json:"needsCertManager,omitempty"`
	// Generated counts the fields that vary without the values, and Remaining those that vary with them.
	Generated int `json:"generated"`
	Remaining int `json:"remaining"`
	// Advice says all of this in sentences, and how to keep Argo CD from pruning a Secret that is live.
	Advice []string `json:"advice"`
}

// NeededSecret is a Secret that a [Remedy] makes the chart read.
type NeededSecret struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Keys      []string `json:"keys"`
	// KeysInferred is set if the chart reads the Secret as a whole, so that the keys are only likely.
	KeysInferred bool `json:"keysInferred,omitempty"`
	// Replaces names the chart's own Secrets from which a running release has to take the values.
	Replaces []string `json:"replaces,omitempty"`
}

// FindRemedy searches a chart's values for the settings under which it needs no rule, such as the name
// of an existing Secret, and proves them by rendering. It renders the chart dozens of times.
func FindRemedy(ctx context.Context, c *chart.Chart, opts ChartOptions) (*Remedy, error) {
	done, err := opts.run(ctx, c, job.FindRemedy)
	if err != nil {
		return nil, err
	}
	found := done.Remedy
	result := &Remedy{
		Values:           remedy.Values(found.Settings),
		NeedsCertManager: found.NeedsCertManager,
		Generated:        len(found.Before),
		Remaining:        len(found.Remaining),
		Advice:           found.Advice(),
	}
	for _, secret := range found.Secrets {
		result.Secrets = append(result.Secrets, NeededSecret(secret))
	}
	return result, nil
}
