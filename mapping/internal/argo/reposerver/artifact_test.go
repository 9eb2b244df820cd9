package reposerver

import (
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

const (
	otherConfig = "application/vnd.oci.empty.v1+json"
	provenance  = "application/vnd.cncf.helm.chart.provenance.v1.prov"
	fluxLayer   = "application/vnd.cncf.flux.content.v1.tar+gzip"
	dockerLayer = "application/vnd.docker.image.rootfs.diff.tar.gzip"
	gzipLayer   = genericLayer + "+gzip"
)

func stored(config, folder string, layers ...string) fetch.Result {
	return fetch.Result{Artifact: &fetch.Artifact{ConfigType: config, LayerTypes: layers, Folder: folder}}
}

func tagged(tag string, fromRange bool) fetch.Result {
	result := stored(helmConfig, "web", helmLayer)
	result.Revision = tag
	result.Artifact.FromRange = fromRange
	return result
}

func TestCheck(t *testing.T) {
	signed := stored(helmConfig, "web", helmLayer, provenance)
	twoArchives := stored(helmConfig, "web", helmLayer, gzipLayer)
	besideDocker := stored(otherConfig, "web", helmLayer, dockerLayer)
	legacy := stored(helmConfig, "web", legacyHelmLayer)
	eleven := stored(helmConfig, "web", append(slices.Repeat([]string{provenance}, 10), helmLayer)...)

	for _, c := range []struct {
		reason  string
		fetched fetch.Result
		// version is 3.4 unless it is given.
		version     string
		throughHelm bool
		// want has a part of each message.
		want []string
	}{
		{reason: "not from a registry"},
		{reason: "a locked key", fetched: fetch.Result{SSHKeyHasPassphrase: true}, want: []string{"passphrase"}},
		{reason: "provenance", fetched: signed, version: "3.1.5", want: []string{"2 layers"}},
		{reason: "provenance", fetched: signed, version: "3.1.6"},
		{reason: "provenance, newest patch", fetched: signed, version: "v3.1"},
		{reason: "provenance, through Helm", fetched: signed, version: "3.1.5", throughHelm: true},
		{reason: "a second archive", fetched: twoArchives, version: "3.2", want: []string{"cannot choose"}},
		{reason: "a second archive", fetched: twoArchives, version: "3.3.0"},
		{reason: "a Docker layer", fetched: besideDocker, version: "3.2.6"},
		{reason: "a Docker layer", fetched: besideDocker, version: "3.2.7", want: []string{"cannot choose"}},
		{reason: "a Docker layer", fetched: besideDocker, version: "3.3.0"},
		{reason: "a Docker layer", fetched: besideDocker, version: "3.3.1", want: []string{"cannot choose"}},
		{reason: "too many layers", fetched: eleven, want: []string{"more than 10"}},
		{reason: "Helm's old type", fetched: legacy, want: []string{"no layer"}},
		{reason: "Helm's old type, through Helm", fetched: legacy, throughHelm: true},
		{reason: "Flux's type", fetched: stored(otherConfig, "web", fluxLayer), want: []string{fluxLayer, `"web"`}},
		{reason: "a generic layer", fetched: stored(otherConfig, "web", gzipLayer), want: []string{`directory "web"`}},
		{reason: "a generic layer, unpackaged", fetched: stored(otherConfig, ".", gzipLayer)},
		{
			reason: "a generic layer, through Helm", fetched: stored(helmConfig, "web", gzipLayer), throughHelm: true,
			want: []string{"with Helm"},
		},
		{
			reason: "another configuration, through Helm", fetched: stored(otherConfig, "web", helmLayer),
			throughHelm: true, want: []string{"with Helm"},
		},
		{reason: "a range to build metadata", fetched: tagged("1.0.0_b1", true), want: []string{"1.0.0_b1"}},
		{reason: "the same through Helm", fetched: tagged("1.0.0_b1", true), throughHelm: true},
		{reason: "that tag by name", fetched: tagged("1.0.0_b1", false)},
		{reason: "a range to a plain tag", fetched: tagged("1.0.0", true)},
	} {
		version := testkit.Must(argocd.ParseVersion(c.version))
		findings := checkArtifact(&c.fetched, version, !c.throughHelm, report.Place{})
		name := c.reason + " on " + version.String()
		if len(findings) != len(c.want) {
			t.Errorf("%s: got %v, want %q", name, findings, c.want)
			continue
		}
		for i, f := range findings {
			holds := f.Code == finding.UnsupportedSource && f.Effect == finding.Holds
			if !holds || !strings.Contains(f.Message, c.want[i]) {
				t.Errorf("%s: got %+v, want a hold with %q", name, f, c.want[i])
			}
		}
	}
}
