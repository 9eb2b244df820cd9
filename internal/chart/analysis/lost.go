package analysis

import (
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// A rule keeps a password only under its Secret's name and its key. This file finds those that an upgrade
// renames, removes or fixes. A chart that carries one over with `lookup` cannot do so under Argo CD.

// isPassword reports whether a generated field is a key of a Secret, and no certificate or private key.
func (a *analyzer) isPassword(d *difference) bool {
	return d.isSecretKey() && len(a.generatedIn(d).credentials.publicKeys) == 0
}

// findLostPasswords returns the places of the passwords that the Application's rules have kept, and will keep no more.
func (u *upgrade) findLostPasswords() []report.Place {
	var suspects []report.Place
	for _, rule := range u.previous.Rules {
		if rule.Group == "" && rule.Kind == "Secret" && rule.Name != "" && u.namesLostKey(rule) {
			suspects = append(suspects, report.Place{Object: finding.Object{Kind: rule.Kind, Namespace: rule.Namespace, Name: rule.Name}})
		}
	}
	if len(suspects) == 0 || u.deployed() == nil {
		return suspects
	}
	// A rule may also be a user's own, or be for a certificate. The earlier render tells.
	var lost []report.Place
	for _, old := range u.deployed().generated {
		isStillGenerated := func(d *difference) bool {
			return d.isSecretKey() && d.object.Key == old.object.Key && d.path[1].key == old.path[1].key
		}
		if u.deployed().isPassword(old) && u.previous.hasRuleFor(old.field) && !slices.ContainsFunc(u.generated, isStillGenerated) {
			lost = append(lost, old.place())
		}
	}
	return lost
}

// namesLostKey reports whether a rule for a Secret names a key that needs no rule in this render.
func (u *upgrade) namesLostKey(rule Rule) bool {
	var needed []string
	for _, f := range slices.Concat(u.generatedFields(), u.drifting) {
		if f.isSecretKey() && f.object.Name == rule.Name && (rule.Namespace == "" || rule.Namespace == f.object.Namespace) {
			inData := keyPath("data", f.path[1].key)
			needed = append(needed, inData.pointer(), inData.liveOnlyJQ())
		}
	}
	// Both forms of a rule for a key of stringData name it under data too.
	isLost := func(entry string) bool {
		isKey := strings.HasPrefix(entry, "/data/") || strings.HasPrefix(entry, keyPath("data").liveOnlyJQ())
		return isKey && !slices.Contains(needed, entry)
	}
	return slices.ContainsFunc(slices.Concat(rule.JSONPointers, rule.JQPathExpressions), isLost)
}

// reportLostPasswords only warns, since Helm would drop them too. It needs the earlier render, without which they are a guess.
func (u *upgrade) reportLostPasswords() {
	if len(u.lostPasswords) == 0 || u.deployed() == nil {
		return
	}
	for _, at := range u.lostPasswords {
		u.findings.Warn(finding.LostPassword, at,
			"The chart no longer generates this value, so no rule keeps it, and the next sync replaces or removes it. "+
				"If anything still needs it, such as a database, save it first.")
	}
}

// mayReplaceLostPassword reports whether a field may be a lost password under another name.
func (u *upgrade) mayReplaceLostPassword(d *difference) bool {
	return len(u.lostPasswords) > 0 && u.isPassword(d)
}
