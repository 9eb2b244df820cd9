package analysis

import (
	"slices"
	"strings"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// A rule keeps a password only under its Secret's name and its key. This file finds those that an upgrade
// renames, removes or fixes. A chart that carries one over with `lookup` cannot do so under Argo CD.

// isPassword reports whether a generated field is a key of a Secret, and no certificate or private key.
func (e *evidence) isPassword(d *difference) bool {
	return d.isSecretKey() && len(e.generatedIn(d).credentials.publicKeys) == 0
}

// findLostPasswords returns the places of the passwords that the Application's rules have kept, and will keep no more.
func (u *upgrade) findLostPasswords() []report.Place {
	isForSecrets := func(r rule.Rule) bool {
		return r.Matches(rule.ID{Kind: "Secret", Namespace: r.Namespace, Name: r.Name})
	}
	rules := slices.DeleteFunc(slices.Clone(u.previous.Rules), func(r rule.Rule) bool { return !isForSecrets(r) })
	if len(rules) == 0 || u.previous.SameSource {
		return nil
	}

	var lost []report.Place
	if u.deployed() == nil {
		// Only the earlier render could tell whether such a rule was for a password.
		for _, r := range slices.DeleteFunc(rules, u.servesEachKeyOf) {
			lost = append(lost, report.Place{Object: finding.Object{Kind: "Secret", Namespace: r.Namespace, Name: r.Name}})
		}
		return lost
	}
	for _, old := range u.deployed().generated {
		isStillGenerated := func(d *difference) bool {
			return d.isSecretKey() && d.object.Key == old.object.Key && d.path[1].key == old.path[1].key
		}
		if u.deployed().isPassword(old) && u.previous.keeps(old.field) && !slices.ContainsFunc(u.generated, isStillGenerated) {
			lost = append(lost, old.place())
		}
	}
	return lost
}

// servesEachKeyOf reports whether this render has a use for every key of a Secret that a rule names.
func (u *upgrade) servesEachKeyOf(r rule.Rule) bool {
	var needed []string
	for _, f := range slices.Concat(u.generatedFields(), u.driftingFields()) {
		if f.isSecretKey() && r.Matches(rule.ID(f.object.Key)) {
			needed = append(needed, jsontree.Child("/data", f.path[1].key))
		}
	}
	// Both forms of a rule for a key of stringData name it under data too.
	return !slices.ContainsFunc(r.Entries(), func(entry rule.Entry) bool {
		return strings.HasPrefix(entry.Field(), "/data/") && !slices.Contains(needed, entry.Field())
	})
}

// reportLostPasswords only warns, since Helm would drop them too. It needs the earlier render, without which they are a guess.
func (u *upgrade) reportLostPasswords() {
	if len(u.lostPasswords) == 0 || u.deployed() == nil {
		return
	}
	for _, at := range u.lostPasswords {
		u.findings.Warn(finding.LostPassword, at,
			"The values now set this password, or the chart has dropped it, so the next sync replaces or removes the generated one. "+
				"If anything still needs that, such as a database, save it first.")
	}
}

// mayReplaceLostPassword reports whether a field may be a lost password under another name.
func (u *upgrade) mayReplaceLostPassword(d *difference) bool {
	return len(u.lostPasswords) > 0 && u.isPassword(d)
}
