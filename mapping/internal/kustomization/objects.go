package kustomization

import (
	"regexp"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// object is one that Flux applies.
type object struct {
	*manifest.Object
	applied fluxrepo.Applied
	// substitutions are what the variables do to it.
	substitutions []operation
}

func (o *object) at(field string) report.Place {
	return report.Place{Object: o.Ref(), Field: field, File: o.applied.Origin.File, LineOf: o.applied.Origin.LineOf}
}

// sortObjects tells the objects that the Application is to have from those that go with Flux.
func (p *Projection) sortObjects() {
	for _, applied := range p.build.Objects {
		o := &object{Object: manifest.New(applied.Object.Object, applied.Origin.File, ""), applied: applied}
		switch {
		case deployed.IsFluxKind(o.Group) || deployed.IsPartOfFlux(applied.Object):
			p.dropped = append(p.dropped, o)
			p.reportNeedsFlux(o)
		case p.Plugin != nil:
			o.Object = o.AsStored()
			p.kept = append(p.kept, o)
		case o.Is("", "Secret") && p.secretUsers()[o.Name] == onlyFlux && o.isEncrypted():
			p.dropped, p.LeftOut = append(p.dropped, o), append(p.LeftOut, o.Key)
			p.Findings.Inform(finding.Encrypted, o.at(""), "Only Flux's own objects use this encrypted Secret, so the Application leaves it as it is.")
		case p.onlyFeedsReleases(o):
			p.dropped, p.LeftOut = append(p.dropped, o), append(p.LeftOut, o.Key)
		default:
			o.substitutions = substitutionsOf(applied.Unsubstituted.Object, o.Content, "")
			p.kept = append(p.kept, o)
		}
	}
	// What a build has left out may be anything. And on the plugin, the Application also makes those of its children.
	p.Idle = p.Plugin == nil && len(p.kept) == 0 && !p.build.Failed && !slices.ContainsFunc(p.build.Findings, hidesObjects)
	if slices.ContainsFunc(p.dropped, func(o *object) bool { return deployed.IsPartOfFlux(o.applied.Object) }) {
		p.Findings.Inform(finding.InstallsFlux, p.Place, "Flux's own installation is in this Kustomization, and gets no Application.")
	}
	if p.Idle {
		p.Findings.Inform(finding.NothingToApply, p.Place,
			"The Kustomization holds only Flux's own objects and the values of its releases, so it needs no Application.")
	}
}

func hidesObjects(f finding.Finding) bool {
	return f.Severity == finding.Error || f.Code == finding.RemoteBase
}

// hashSuffix ends the name of a generated ConfigMap or Secret.
var hashSuffix = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

func (o *object) hasHashedName() bool {
	isGenerated := len(o.applied.Origin.Texts) == 0
	return (o.Is("", "ConfigMap") || o.Is("", "Secret")) && isGenerated && hashSuffix.MatchString(o.Name)
}

// onlyFeedsReleases reports whether nothing but valuesFrom uses an object. That can be
// known only if its name ends in a hash, since no object outside the build can have that name.
func (p *Projection) onlyFeedsReleases(o *object) bool {
	if !o.hasHashedName() {
		return false
	}
	feeds, hasOtherUse := false, false
	for _, other := range p.build.Objects {
		if other.Object == o.applied.Object {
			continue
		}
		jsontree.Walk(other.Object.Object, "", func(pointer string, value any) {
			if text, _ := value.(string); strings.Contains(text, o.Name) {
				isValues := other.Object.GetKind() == policy.HelmReleaseKind && jsontree.Within(pointer, "/spec/valuesFrom")
				feeds, hasOtherUse = feeds || isValues, hasOtherUse || !isValues
			}
		})
	}
	return feeds && !hasOtherUse
}

// takeFindingsOfBuild takes over the doubts about what Flux applies.
func (p *Projection) takeFindingsOfBuild() {
	for _, f := range p.build.Findings {
		if f.Code == finding.RemoteBase && p.Plugin == nil {
			f.Effect, f.Message = finding.Holds, f.Message+" Argo CD will fetch it, but that part is not proven."
		}
		p.take(f)
	}
	for _, o := range p.kept {
		for _, f := range o.applied.Origin.Findings {
			isCopied := slices.ContainsFunc(o.substitutions, func(op operation) bool { return op.Path == f.Field })
			switch {
			case f.Code == finding.ImageMarker && !isCopied:
				// The Application reads the very file that the automation updates.
			case f.Code == finding.SuspendedParent || f.Code == finding.DuplicateObject || f.Code == finding.RemoteBase:
				// These are about a release that reads the object. The Kustomization gets findings of its own for them.
			default:
				p.take(f)
			}
		}
		p.Confidential = p.Confidential || o.applied.Origin.Confidential
		p.checkSecrecy(o)
	}
}

func (p *Projection) take(f finding.Finding) {
	if f.Severity == finding.Error {
		f.Effect = finding.Blocks
	}
	p.Findings = append(p.Findings, f)
}

func (p *Projection) checkSecrecy(o *object) {
	if p.Plugin != nil {
		if o.Is("", "Secret") && o.Content["sops"] != nil {
			p.Findings.Block(finding.Encrypted, o.at(""), "The Secret is encrypted with SOPS, and the Kustomization has no spec.decryption.")
		}
		return
	}
	if o.isEncrypted() {
		p.Findings.Block(finding.Encrypted, o.at(""),
			"The object is encrypted with SOPS, and Argo CD would apply the ciphertext. Move it to a Kustomization that stays "+
				"with Flux, replace it with an ExternalSecret or a SealedSecret, or write an Application with a SOPS plugin such as KSOPS.")
	}
	isInData := func(op operation) bool { return !jsontree.Within(op.Path, "/metadata") }
	if !o.Is("", "Secret") || !slices.ContainsFunc(o.substitutions, isInData) {
		return
	}
	p.Confidential = true
	if !p.settings.AllowSecretValues {
		p.Findings.Block(finding.SecretValues, o.at(""),
			"Flux fills in variables in this Secret, and a patch that does the same would hold its values. "+
				"Move it to a Kustomization that stays with Flux, replace it with an ExternalSecret, or allow plain text.")
	}
}

// isEncrypted also looks into a Secret's values, since Flux decrypts the files of a secretGenerator.
func (o *object) isEncrypted() bool {
	isSecret := o.Is("", "Secret")
	return strings.Contains(jsontree.Canonical(o.Content), fluxobject.SOPSMark) ||
		isSecret && slices.ContainsFunc(jsontree.Keys(jsontree.Get[map[string]any](o.Content, "data")), func(key string) bool {
			value, _, _ := fluxobject.Object{Unstructured: o.applied.Object}.Value(key) // What is not base64 is not encrypted either.
			return strings.Contains(value, fluxobject.SOPSMark)
		})
}
