package analysis

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// shortValidity is the life up to which a certificate that is never renewed deserves a warning.
const shortValidity = 3 * 365 * 24 * time.Hour

const frozenListWarning = "The list %s has no merge key, so a sync keeps all of it as it is live: a real change to it stays OutOfSync. %s"

// reportCosts says what the user loses by ignoring a varying field.
func (r *reporter) reportCosts(d *difference) {
	if list, isFrozen := d.path.frozenList(); isFrozen {
		r.findings.Hold(finding.FrozenList, d.place(), frozenListWarning, list.pointer(),
			"Move the generated value into a Secret, or set it in the values.")
	}
	r.reportStringData(d.field)
	followsClock := r.variesWith(d, laterClock)
	if followsClock {
		r.reportFrozenClock(d.field)
	}
	contrasts := r.contrasts(d)
	r.reportHiddenChanges(d, contrasts, followsClock)
	r.reportCertificates(d, contrasts)
}

// reportFrozenList reports a field that lies in a list which a sync can only keep or replace as a whole.
func (r *reporter) reportFrozenList(f field, severity finding.Severity, remedy string) {
	if list, frozen := f.path.frozenList(); frozen {
		r.findings.Add(finding.FrozenList, severity, f.place(), frozenListWarning, list.pointer(), remedy)
	}
}

func (r *reporter) reportStringData(f field) {
	if _, isStringData := f.storedForm(); isStringData && !r.opts.RulesAreGiven {
		report.StringData(&r.findings, f.place(), false)
	}
}

// reportFrozenClock reports a field that follows the clock, under each name that its rule has for it.
func (r *reporter) reportFrozenClock(f field) {
	const message = "The field follows the clock, and the rule keeps its first value. " +
		"If it is there to restart Pods or to record a deployment, it no longer will: set it in the values."
	r.findings.Warn(finding.Clock, f.place(), message)
	if stored, isStringData := f.storedForm(); isStringData {
		r.findings.Warn(finding.Clock, stored.place(), message)
	}
}

// reportHiddenChanges reports a field whose rule would also hide a change that the user makes on purpose.
func (r *reporter) reportHiddenChanges(d *difference, contrasts []contrast, followsClock bool) {
	holdsConfiguration := r.holdsConfiguration(contrasts, followsClock)
	isChecksum := r.isChecksum(d, contrasts[0])
	// Only a steered render shows what went into a checksum. Without one, it may cover anything.
	mayCoverConfiguration := holdsConfiguration || !r.isSteered()
	switch {
	case isChecksum && mayCoverConfiguration:
		r.findings.Warn(finding.FrozenChecksum, d.place(),
			"The checksum covers a generated value, so it is ignored, and a real change to what it covers will not "+
				"roll the Pods by itself. Run `argobridge check --base REV --fix` on each change, which restarts them.")
	case isChecksum:
		r.findings.Inform(finding.FrozenChecksum, d.place(),
			"The checksum covers generated values only. "+
				"It is ignored, so a sync no longer restarts the Pods; nothing needs doing.")
	case holdsConfiguration:
		r.findings.Hold(finding.HiddenText, d.place(),
			"The ignored text also holds or hashes real configuration, so Argo CD will neither show nor apply "+
				"a change to it. Set the generated part, or the finished hash, in the values.")
	case r.variesWith(d, anotherMapOrder):
		r.findings.Hold(finding.HiddenText, d.place(),
			"The field depends on the order of a map's keys, and the rule also hides a real change to that map. "+
				"Use sortAlpha in the template.")
	}
}

// hexDigest matches SHA-1, SHA-256 and SHA-512 in hexadecimal, and SHA-256 cut to fit a label.
var hexDigest = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{63,64}|[0-9a-f]{128})$`)

// isChecksum reports whether the field is a hash that exists to roll Pods.
func (e *evidence) isChecksum(d *difference, c contrast) bool {
	const maxWords = 2 // A hash may have a prefix, as in "sha256:...".
	calledChecksum := strings.Contains(strings.ToLower(d.path[len(d.path)-1].key), "checksum")

	template := d.object.PodTemplate()
	inPodTemplate := template != "" && jsontree.Within(d.path.pointer(), template)
	// An operator may copy a checksum from the spec of its custom resource to the Pods.
	rollsPods := inPodTemplate || (calledChecksum && d.path.hasKey("spec"))

	inputs, traced := c.hashInputs()
	knownHash := traced && inputs.base != inputs.other
	likelyHash := !e.isSteered() && (calledChecksum || hexDigest.MatchString(c.base))

	return rollsPods && (knownHash || likelyHash) && len(words(c.base)) <= maxWords
}

// reportCertificates says when a generated certificate expires, now that no sync renews it.
func (r *reporter) reportCertificates(d *difference, contrasts []contrast) {
	if !d.object.Is("", "Secret") {
		return // Other objects hold only copies, and one finding for a certificate is enough.
	}
	_, varying := splitWords(contrasts)
	var validities []time.Duration
	for _, certificate := range parseCredentials(varying).certificates {
		validities = append(validities, certificate.NotAfter.Sub(certificate.NotBefore))
	}
	if len(validities) == 0 {
		return
	}
	validity := slices.Min(validities)
	severity := finding.Info
	if validity <= shortValidity {
		severity = finding.Warning
	}
	r.findings.Add(finding.FrozenCertificate, severity, d.place(),
		"The rule keeps the live certificate, so it expires after %.0f days and does not follow a change of host "+
			"names. Use cert-manager or a certificate of your own, or sync once without the rules to renew it.",
		validity.Hours()/24)
}

// variesWith reports whether the field differs from the base in a sample that has the given cause.
func (e *evidence) variesWith(d *difference, cause func(render.Variant) bool) bool {
	for i, value := range d.values {
		if value != d.values[0] && e.samples[i].hasCause(cause) {
			return true
		}
	}
	return false
}
