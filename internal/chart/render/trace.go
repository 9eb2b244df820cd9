package render

// Sources is a set of the things that can make two renders differ.
type Sources uint8

// The sources.
const (
	// Random is a random value.
	Random Sources = 1 << iota
	// FewOutcomes is a random value on which two draws may well agree.
	FewOutcomes
	// Clock is the present time.
	Clock
	// Order is the order of a map that has several entries.
	Order
	// ReleaseState is the revision, or install versus upgrade.
	ReleaseState
)

// Has reports whether the sets have a source in common.
func (s Sources) Has(other Sources) bool { return s&other != 0 }

// Variant says how a render differs from the base render, which is the zero Variant.
type Variant struct {
	// Draw selects the random values. Draw 1 differs from draw 0 in every call.
	Draw int
	// Later moves the clock so that every part of the date and time changes.
	Later bool
	// Order selects how `keys` and `values` list a map: 0 is sorted, 1 is
	// reversed, and each further one is rotated by one more place.
	Order int
	// Upgrade renders revision 2 of an upgrade, past the chart's `fail` and `required` checks.
	Upgrade bool
	// Suffixed gives the chart's version build metadata, as Flux does for some sources.
	Suffixed bool
	// Real takes Helm's own random functions, or what [Renderer.Replay] has, in place of the stand-ins.
	Real bool
}

// sources returns the sources in which the variant differs from the base.
func (v Variant) sources() Sources {
	var changed Sources
	if v.Draw != 0 || v.Real {
		changed |= Random
	}
	if v.Later {
		changed |= Clock
	}
	if v.Order != 0 {
		changed |= Order
	}
	if v.Upgrade {
		changed |= ReleaseState
	}
	return changed
}

// Trace is what a render did that can make another one differ.
type Trace struct {
	Sources
	Lookups []Lookup
	Hashes  []Hash
	Draws   []Draw
	// LargestMap is the size of the largest map whose order was used.
	LargestMap int
	// AbsentAPIs are those that templates asked for in vain.
	AbsentAPIs []string
	// HelmSpecific is set if the templates may have used something that Helm 3 and 4 answer differently.
	// It does not cover the values; [MergesAlike] does.
	HelmSpecific bool
}

// Lookup is one call of `lookup`.
type Lookup struct {
	APIVersion, Kind, Namespace, Name string
	// Template is the file that was being rendered.
	Template string
	// Found is set if [Options.Lookup] gave at least one object.
	Found bool
}

// Hash is one call of a function that hides its input: a checksum, a password hash or a cipher.
type Hash struct {
	Input, Output string
}
