package mapping_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"log"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// running returns the release web as a cluster has it, with the given history, the newest revision first.
func running(spec, attempted string, history ...string) string {
	const noValues = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	for i := range history {
		history[i] = fmt.Sprintf("{name: web, version: %d, configDigest: '%s', %s}", len(history)-i, noValues,
			history[i])
	}
	status := "status: {conditions: [{type: Ready, status: 'True'}], lastAttemptedRevision: '" + attempted +
		"', history: [" + strings.Join(history, ", ") + "]}"
	return strings.Replace(release("web", spec), "spec: {", status+", spec: {", 1)
}

func helmRecord(revision int, applyMethod string) string {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	fmt.Fprintf(writer, `{"apply_method": %q}`, applyMethod)
	testkit.Check(writer.Close())
	name := fmt.Sprint("sh.helm.release.v1.web.v", revision)
	return holder("Secret", name, "stringData: {release: "+base64.StdEncoding.EncodeToString(zipped.Bytes())+"}")
}

func TestLiveReleaseKeepsWhatRuns(t *testing.T) {
	const (
		runs       = "status: deployed, chartVersion: 1.0.0"
		onHelm4    = runs + ", apiVersion: v2"
		held, free = ", syncPolicy.automated.enabled: false", ", syncPolicy.automated.enabled: true"
		serverSide = "syncPolicy.syncOptions.0: ServerSideApply=true"
		clientSide = "syncPolicy.syncOptions: null"
	)
	ranged, pin := strings.Replace(fromRepository, "1.0.0", "1.x", 1), mapping.Options{PinVersions: true}
	oci := func(ref string) string {
		return source("OCIRepository", "url: oci://r.example.com/web, ref: {"+ref+"}")
	}
	for name, test := range map[string]struct {
		input string
		opts  mapping.Options
		want  string
	}{
		"a range at rest": {input: running(ranged, "1.0.0", runs), want: "source.targetRevision: 1.0.0" + free},
		"a range that has moved on in Git": {
			input: running(strings.Replace(ranged, "1.x", "2.x", 1), "1.0.0", runs), want: "source.targetRevision: 2.x" + free,
		},
		"a pinned range": {
			input: running(ranged, "1.0.0", runs), opts: pin, want: "source.targetRevision: 1.0.0" + free,
		},
		"a rollback": {
			input: running(ranged, "1.1.0", runs, "status: failed, chartVersion: 1.1.0",
				"status: superseded, chartVersion: 1.0.0"),
			want: "source.targetRevision: 1.0.0" + held,
		},
		"a failed upgrade without a rollback": {
			input: running(ranged, "1.1.0", "status: failed, chartVersion: 1.1.0", runs),
			want:  "source.targetRevision: 1.0.0" + held,
		},
		"a rollback of an OCI range": {
			input: running(fromOCI, "1.1.0+b", runs+"+a") + oci("semver: 1.x"),
			want:  "source.targetRevision: =1.0.0" + held,
		},
		"a pinned moving tag": {
			input: running(fromOCI, "1.0.0+a", runs+"+a, ociDigest: 'sha256:a'") + oci("tag: latest"), opts: pin,
			want: "source.targetRevision: 'sha256:a'" + free,
		},
		"installed by Helm 4": {input: running(ranged, "1.0.0", onHelm4), want: serverSide},
		"installed by Helm 3": {
			input: running(ranged, "1.0.0", onHelm4, runs),
			opts:  mapping.Options{ServerSideApply: true},
			want:  clientSide,
		},
		"Helm's record wins": {input: running(ranged, "1.0.0", onHelm4) + helmRecord(1, "csa"), want: clientSide},
		"and the next upgrade's setting wins over that": {
			input: running(ranged+", upgrade: {serverSideApply: enabled}", "1.0.0", onHelm4) + helmRecord(1, "csa"),
			want:  serverSide,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := project(test.input+repository, test.opts)[0]
			r.Attach(mapping.Rendered{})
			check(t, r.Application.Spec, test.want)
		})
	}
}

// TestInternalTypesMirrorThePublicOnes fails if a field is added to one side alone.
func TestInternalTypesMirrorThePublicOnes(t *testing.T) {
	names := func(value any) map[string]bool {
		found := map[string]bool{}
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			found[field.Name] = true
		}
		return found
	}
	public := names(mapping.Options{})
	public["ForPlugin"] = true // Only package plugin sets it.
	testkit.Equal(t, "Options", public, names(policy.Options{}))
	testkit.Equal(t, "Chart", names(mapping.Chart{}), names(helmrelease.Chart{}))
}

func ExampleRelease_Add() {
	release := patched()
	release.Attach(mapping.Rendered{})
	fmt.Println("automated before:", release.Application.Spec.SyncPolicy.IsAutomatedSyncEnabled())
	release.Add(finding.Finding{Code: "change-freeze", Severity: finding.Warning, Effect: finding.Holds})
	fmt.Println("automated after:", release.Application.Spec.SyncPolicy.IsAutomatedSyncEnabled())
	// Output:
	// automated before: true
	// automated after: false
}

func ExampleRelease_Decided() {
	release := patched()
	release.Findings = append(release.Findings, finding.Finding{Code: "forbidden", Effect: finding.Blocks})
	fmt.Println(release.Application != nil, release.Decided().Application != nil)
	// Output: true false
}

func ExampleRelease_Adopted() {
	releases, err := mapping.ProjectAll(context.Background(), sample(), mapping.Options{Sync: mapping.SyncAdopt})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(releases[0].Application.Finalizers, releases[0].Adopted().Finalizers)
	// Output: [] [resources-finalizer.argocd.argoproj.io/background]
}

func ExampleOptions_Validate() {
	fmt.Println(mapping.Options{DestinationName: "prod", DestinationServer: "https://prod.example.com"}.Validate())
	// Output: give the destination's server or its name, not both
}

// oldReader is an OriginGetter that was written before findings had effects.
type oldReader struct {
	mapping.Getter
	finding finding.Finding
}

func (r oldReader) Origin(*unstructured.Unstructured) mapping.Origin {
	return mapping.Origin{Findings: []finding.Finding{r.finding}}
}

func TestOriginFindingWithoutAnEffect(t *testing.T) {
	input := read(release("web", fromRepository) + repository)
	for want, f := range map[string]finding.Finding{
		"blocked":   {Code: "mine", Severity: finding.Error},
		"held":      {Code: finding.SuspendedParent, Severity: finding.Warning},
		"automated": {Code: "mine", Severity: finding.Warning},
	} {
		r := testkit.Must(mapping.Project(t.Context(), input.HelmReleases[0], oldReader{input.Objects, f},
			mapping.Options{}))
		r.Attach(mapping.Rendered{})
		testkit.Equal(t, want+": blocked", want == "blocked", r.Application == nil)
		if r.Application != nil {
			testkit.Equal(t, want, want == "automated", r.Application.Spec.SyncPolicy.IsAutomatedSyncEnabled())
		}
	}
}
