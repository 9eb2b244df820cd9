package remedy

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/chart/contrast"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// This file tells a remedy from a setting that loses the unwanted fields by breaking the release.

// doesHarm holds a trial against the first one.
func (t *trial) doesHarm(first *trial) bool {
	return t.losesComponent(first) ||
		t.losesReader(first) ||
		t.losesVariable(first) ||
		t.losesTrust(first) ||
		t.trustsWrongCA(first)
}

// suppliesSecrets reports whether something takes the place of the unwanted fields, and is what the settings say.
// A chart may take "cert-manager" for a word that it does not know, and merely stop making its certificate.
func (r Remedy) suppliesSecrets() bool {
	asksForCertManager := slices.ContainsFunc(r.Settings, func(s Setting) bool {
		return !s.NamesSecret && certManagerWord.MatchString(fmt.Sprint(s.Key(), " ", s.Value))
	})
	return r.NeedsCertManager || (len(r.Secrets) > 0 && !asksForCertManager)
}

// losesComponent reports whether an object or a container has gone. A Secret may, and so may what was unwanted.
func (t *trial) losesComponent(first *trial) bool {
	for _, before := range first.objects {
		after := t.object(before.Key)
		onlyHeldSecrets := isSecret(before.Key) || (before.Is("", "ConfigMap") && first.isUnwanted(before.Key, ""))
		if after == nil && !onlyHeldSecrets && !first.hasUnwantedName(before.Key) {
			return true
		}
		if after != nil && len(containersOf(after, false)) < len(containersOf(before, false)) {
			return true
		}
	}
	return false
}

// hasUnwantedName reports whether the object is named anew with each secret input.
func (t *trial) hasUnwantedName(object manifest.Key) bool {
	isWholeObject := func(d contrast.Difference) bool { return d.Object == object && d.Field == "" }
	return slices.ContainsFunc(t.unwanted, isWholeObject)
}

// losesReader reports whether something that read an unwanted field now reads neither that nor a supplied
// Secret. That is how it shows when authentication or TLS is switched off, or a password becomes a constant.
func (t *trial) losesReader(first *trial) bool {
	for _, before := range first.uses {
		if !first.readsUnwanted(before) || t.object(before.reader.Key) == nil {
			continue
		}
		isServed := slices.ContainsFunc(t.uses, func(after use) bool {
			isSuppliedNow := t.isSupplied(after.secret, first)
			if after.takesPlaceOf(before) {
				return isSuppliedNow || t.readsUnwanted(after)
			}
			// Charts give the volume of an existing Secret another name, or read its keys one by one.
			isNew := !slices.ContainsFunc(first.uses, after.takesPlaceOf)
			return isSuppliedNow && isNew && before.variable == "" && after.reader.Key == before.reader.Key
		})
		if !isServed {
			return true
		}
	}
	return false
}

// losesVariable reports whether a variable that had an unwanted value in the open is now gone or constant.
func (t *trial) losesVariable(first *trial) bool {
	for _, d := range first.unwanted {
		entry, isValue := strings.CutSuffix(d.Field, "/value")
		isVariable := isValue && strings.Contains(entry, "/env/")
		if !isVariable || t.isUnwanted(d.Object, entry[:strings.LastIndex(entry, "/")]) {
			continue
		}
		name := jsontree.Get[string](first.object(d.Object).Content, jsontree.Split(entry+"/name")...)
		fillsIt := func(u use) bool { return u.reader.Key == d.Object && u.variable == name }
		if !slices.ContainsFunc(t.uses, fillsIt) {
			return true
		}
	}
	return false
}

// losesTrust reports whether a generated CA bundle is now fixed or missing, with nothing to fill it in.
// The API server could then no longer call the webhook, or would call it without a check.
func (t *trial) losesTrust(first *trial) bool {
	for _, d := range first.unwanted {
		if !strings.HasSuffix(d.Field, "/caBundle") || t.isUnwanted(d.Object, d.Field) {
			continue
		}
		after := t.object(d.Object)
		if after == nil {
			return true
		}
		injects := func(name string) bool { return after.Annotation("cert-manager.io/"+name) != "" }
		if !injects("inject-ca-from") && !injects("inject-ca-from-secret") {
			return true
		}
	}
	return false
}

// trustsWrongCA reports whether a CA bundle is still generated, although the Secret that
// had the same CA has gone. No certificate that the user supplies could match that bundle.
func (t *trial) trustsWrongCA(first *trial) bool {
	valueAt := func(d contrast.Difference) string {
		return jsontree.Get[string](first.object(d.Object).Content, jsontree.Split(d.Field)...)
	}
	wentWithSecret := map[string]bool{}
	for _, d := range first.unwanted {
		if isSecret(d.Object) && t.object(d.Object) == nil {
			wentWithSecret[valueAt(d)] = true
		}
	}
	return slices.ContainsFunc(first.unwanted, func(d contrast.Difference) bool {
		return strings.HasSuffix(d.Field, "/caBundle") && t.isUnwanted(d.Object, d.Field) && wentWithSecret[valueAt(d)]
	})
}

// hasUnreadName reports whether a setting gives a name to which nothing refers. Such a name is
// either ignored or no name at all: a value such as clientSecret would make it the password.
func (t *trial) hasUnreadName(setting Setting, first *trial) bool {
	refersToIt := func(u use) bool { return u.secret.Name == setting.Value }
	if !setting.NamesSecret || slices.ContainsFunc(t.uses, refersToIt) {
		return false
	}
	hasThatName := func(o *manifest.Object) bool { return o.Name == setting.Value }
	return !setting.saysExisting() || !slices.ContainsFunc(t.goneUnread(first), hasThatName)
}

// copiesByLookup reports whether the chart reads a supplied Secret while it renders, and prints what it finds.
// Under Argo CD it would find nothing, and print a blank or a default in place of the password.
func (l *lab) copiesByLookup(ctx context.Context, t, first *trial) (bool, error) {
	var secrets []map[string]any
	for _, secret := range t.remedy(first).Secrets {
		isSought := func(call render.Lookup) bool { return call.Kind == "Secret" && call.Name == secret.Name }
		if slices.ContainsFunc(t.lookups, isSought) {
			secrets = append(secrets, standInFor(secret))
		}
	}
	if len(secrets) == 0 {
		return false, nil
	}
	opts := l.options(t.settings, marker)
	opts.Lookup = render.LookupIn(secrets)
	result, err := contrast.Lookups(ctx, l.chart, opts)
	if errors.Is(err, contrast.ErrNeitherRenders) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(result.Differences, func(d contrast.Difference) bool {
		// An annotation is a checksum, which only restarts the Pods.
		return !d.Generated && !strings.Contains(d.Field, "/annotations/")
	}), nil
}

func standInFor(secret Secret) map[string]any {
	data := map[string]any{}
	for _, key := range secret.Keys {
		data[key] = base64.StdEncoding.EncodeToString([]byte(otherMarker))
	}
	return map[string]any{
		"apiVersion": "v1",
		"kind":       "Secret",
		"metadata":   map[string]any{"name": secret.Name, "namespace": secret.Namespace},
		"data":       data,
	}
}
