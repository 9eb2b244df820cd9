package appcheck_test

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/finding"
)

var (
	againstBase    = appcheck.Options{Base: "HEAD"}
	fixingFromBase = appcheck.Options{Base: "HEAD", Fix: true}
)

// deployedFleet has a fixed Application at HEAD.
func deployedFleet(t *testing.T, values string, more ...string) fleet {
	f := newFleet(t)
	f.write(application(withValues(values), more...))
	f.check(fixing)
	f.Commit(nil)
	return f
}

func TestUpgradeThatAddsAKeyTakesTwoSteps(t *testing.T) {
	f := deployedFleet(t, "keys: [password]")
	f.expect(againstBase)
	f.edit("[password]", "[password, token]")
	f.expect(againstBase, "error:missing-rule /data/token", "new-field /data/token")
	f.expect(fixingFromBase, "new-field /data/token")
	testkit.Equal(t, "the rule lets the key through", true, strings.Contains(f.read(), liveOnly+".data.token"))

	// Until someone says that the key is written, no further fix takes the second step.
	firstStep := f.read()
	f.expect(fixingFromBase, "new-field /data/token")
	f.expect(fixing, "new-field /data/token")
	f.Commit(nil)
	testkit.Equal(t, "the reminder once it is merged", true, finding.Has(f.expect(fixingFromBase).Applications[0].Known, finding.NewField))
	testkit.Equal(t, "the file", firstStep, f.read())

	f.expect(appcheck.Options{Fix: true, NewFieldsWritten: true})
	f.expect(againstBase)
	for text, want := range map[string]bool{"- /data/token": true, liveOnly: false, "annotations": false} {
		testkit.Equal(t, text, want, strings.Contains(f.read(), text))
	}
}

func TestChartInTheCheckoutIsComparedWithItsBase(t *testing.T) {
	f := newFleet(t)
	f.write(application("source: {repoURL: '"+ownURL+"', path: charts/till}", "ignoreDifferences: ["+keepsPassword+"]", respects))
	f.Commit(nil)
	testkit.Write(f.Dir, map[string]string{"charts/till/values.yaml": "keys: [password, token]"})
	f.expect(againstBase, "error:missing-rule /data/token", "new-field /data/token")
}

func TestRuleThatWouldKeepANewKeyOutIsAnError(t *testing.T) {
	f := deployedFleet(t, "keys: [password]")
	f.edit("[password]", "[password, token]")
	f.expect(fixing, "unwritten-field /data/token")
	f.expect(againstBase, "error:new-field /data/token", "new-field /data/token")
	f.expect(fixingFromBase, "new-field /data/token")
}

func TestKeyOfANewObjectNeedsOneStep(t *testing.T) {
	f := deployedFleet(t, "name: old, keys: []")
	f.edit("name: old, keys: []", "name: new, keys: [password]")
	f.expect(fixingFromBase)
}

func TestRenamedSecretWaitsForItsPassword(t *testing.T) {
	f := deployedFleet(t, "name: old")
	f.edit("name: old}", "name: new}")
	f.expect(fixingFromBase, "lost-password /data/password", "new-password /data/password", "stale-rule "+firstRule, "unwritten-field /data/password")
	f.expect(appcheck.Options{Fix: true, NewFieldsWritten: true}, "stale-rule "+firstRule)
}

func TestNewKeyOfStringDataGoesWithoutARuleOnce(t *testing.T) {
	f := deployedFleet(t, "under: stringData, keys: []")
	f.edit("keys: []", "keys: [k]")
	f.expect(appcheck.Options{Fix: true, Base: "HEAD", ArgoVersion: "3.4.4"}, "new-field /stringData/k", "string-data /stringData/k")
	testkit.Equal(t, "has rules", false, strings.Contains(f.read(), "ignoreDifferences"))
	f.expect(appcheck.Options{Fix: true, NewFieldsWritten: true, ArgoVersion: "3.4.4"}, "string-data /stringData/k")
}

func TestServerSideDiffGetsLiveOnlyRules(t *testing.T) {
	f := newFleet(t)
	f.write(application(withValues(""), "syncPolicy: {syncOptions: [ServerSideApply=true]}"))
	f.edit("  name: shop\n", "  name: shop\n  annotations: {argocd.argoproj.io/compare-options: ServerSideDiff=true}\n")
	f.expect(fixing)
	testkit.Equal(t, "live-only, also for the masked copy", 2, strings.Count(f.read(), ".data.password"))

	f.edit("ServerSideDiff=true", "ServerSideDiff=false")
	f.expect(fixing, unproven)
	testkit.Equal(t, "live-only rules", 0, strings.Count(f.read(), ".data.password"))
	testkit.Equal(t, "plain rules", 1, strings.Count(f.read(), "/data/password"))
}

func TestUnknownBaseIsAnError(t *testing.T) {
	f := deployedFleet(t, "")
	_, err := appcheck.Check(t.Context(), []string{f.Dir}, appcheck.Options{Base: "absent", Offline: true})
	testkit.Equal(t, "refused", true, err != nil && strings.Contains(err.Error(), "no revision absent"))
}
