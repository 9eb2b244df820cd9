package analysis

import (
	"slices"
	"strings"
	"time"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/render"
	"github.com/argobridge/argobridge/mapping/finding"
)

// shortValidity is the life up to which a certificate that is never renewed deserves a warning.
const shortValidity = 3 * 365 * 24 * time.Hour

// reportCosts says what ignoring a varying field costs.
func (a *analyzer) reportCosts(d *difference) {
	a.reportFrozenList(d.field, finding.Warning, "Move the generated value into a Secret, or set it in the values.")
	stored, isStringData := d.storedForm()
	if isStringData {
		a.report(finding.StringData, finding.Warning, d.field,
			"The key is in stringData, so the rule names it there and under data. Argo CD 3.3.13+, 3.4.5+ and 3.5 can drop "+
				"the Secret's data on a sync under such a rule (Argo CD issue 29644): on those, set the value or use an existing Secret.")
	}
	followsClock := a.variesWith(d, isLater)
	if followsClock {
		const message = "The field follows the clock, and the rule keeps its first value. " +
			"If it is there to restart Pods or to record a deployment, it no longer will: set it in the values."
		a.report(finding.Clock, finding.Warning, d.field, message)
		if isStringData {
			a.report(finding.Clock, finding.Warning, stored, message)
		}
	}
	contrasts := a.contrasts(d)
	switch holds := a.holdsConfiguration(contrasts, followsClock); {
	case a.isChecksum(d, contrasts[0]):
		if holds || a.samples[0].variant == nil {
			a.report(finding.FrozenChecksum, finding.Warning, d.field,
				"The checksum covers a generated value, so it is ignored, and a real change to what it covers will not roll the Pods. "+
					"Restart them after such a change, or set the generated value in the values.")
		} else {
			a.report(finding.FrozenChecksum, finding.Info, d.field,
				"The checksum covers generated values only. It is ignored, so a sync no longer restarts the Pods; nothing needs doing.")
		}
	case holds:
		a.report(finding.HiddenText, finding.Warning, d.field,
			"The ignored text also holds or hashes real configuration, so Argo CD will neither show nor apply a change to it. "+
				"Set the generated part, or the finished hash, in the values.")
	case a.variesWith(d, func(v render.Variant) bool { return v.Order != 0 }):
		a.report(finding.HiddenText, finding.Warning, d.field,
			"The field depends on the order of a map's keys, and the rule also hides a real change to that map. Use sortAlpha in the template.")
	}
	a.reportCertificates(d, contrasts)
}

func (a *analyzer) reportFrozenList(f field, severity finding.Severity, remedy string) {
	if list, frozen := f.path.frozenList(); frozen {
		a.report(finding.FrozenList, severity, f,
			"The list %s has no merge key, so a sync keeps all of it as it is live: a real change to it stays OutOfSync. %s",
			list.pointer(), remedy)
	}
}

func isLater(v render.Variant) bool { return v.Later }

// variesWith reports whether the field differs in a sample that has the given cause.
func (a *analyzer) variesWith(d *difference, cause func(render.Variant) bool) bool {
	for i, value := range d.values {
		if variant := a.samples[i].variant; value != d.values[0] && variant != nil && cause(*variant) {
			return true
		}
	}
	return false
}

// isChecksum reports whether the field is a hash that exists to roll Pods.
func (a *analyzer) isChecksum(d *difference, c contrast) bool {
	named := strings.Contains(strings.ToLower(d.path[len(d.path)-1].key), "checksum")
	template := d.object.PodTemplate()
	rollsPods := template != "" && jsontree.Within(d.path.pointer(), template) || named && d.path.hasKey("spec")
	inputs, traced := c.hashed()
	isHash := traced && inputs.base != inputs.other || a.samples[0].variant == nil && (named || hexDigest.MatchString(c.base))
	return rollsPods && isHash && len(words(c.base)) <= 2
}

func (a *analyzer) reportCertificates(d *difference, contrasts []contrast) {
	if !d.object.Is("", "Secret") {
		return // the Secret is where it gets renewed
	}
	_, varying := splitWords(contrasts)
	var validities []time.Duration
	for _, certificate := range parseCredentials(varying).certificates {
		validities = append(validities, certificate.NotAfter.Sub(certificate.NotBefore))
	}
	if len(validities) == 0 {
		return
	}
	validity, severity := slices.Min(validities), finding.Info
	if validity <= shortValidity {
		severity = finding.Warning
	}
	a.report(finding.FrozenCertificate, severity, d.field,
		"The rule keeps the live certificate, so it expires after %.0f days and does not follow a change of host names. "+
			"Use cert-manager or a certificate of your own, or sync once without the rules to renew it.", validity.Hours()/24)
}

// isRandom reports whether the field holds a random value, or may.
func (a *analyzer) isRandom(d *difference) bool {
	return a.samples[0].variant == nil || a.variesWith(d, func(v render.Variant) bool { return v.Draw != 0 })
}
