package argocd

import (
	"cmp"
	"fmt"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

func TestModeOf(t *testing.T) {
	for name, test := range map[string]struct {
		version, annotation, installed string
		wantsDiff                      bool
	}{
		"before 3.6":                 {version: "3.5"},
		"from 3.6":                   {version: "3.6", wantsDiff: true},
		"asked for":                  {version: "3.4", annotation: "IgnoreExtraneous,ServerSideDiff=true", wantsDiff: true},
		"for the whole installation": {version: "3.4", installed: "true", wantsDiff: true},
		"switched off":               {version: "3.4", installed: "true", annotation: "ServerSideDiff=false"},
	} {
		application := &argov1.Application{Annotations: map[string]string{"argocd.argoproj.io/compare-options": test.annotation}}
		application.Spec.SyncPolicy = &argov1.SyncPolicy{SyncOptions: []string{ServerSideApply}}
		in := &Installation{Parameters: map[string]string{"controller.diff.server.side": test.installed}}
		testkit.Equal(t, name, test.wantsDiff, in.ModeOf(application, testkit.Must(ParseVersion(test.version))).ServerSideDiff)
	}
}

func TestDropsStringData(t *testing.T) {
	for version, want := range map[string]bool{"3.2": false, "3.3.12": false, "3.3.13": true, "v3.4.4": false, "3.4": true, "3.6.0": true} {
		testkit.Equal(t, version, want, testkit.Must(ParseVersion(version)).DropsStringData())
	}
}

func TestLogin(t *testing.T) {
	secret := func(name, kind, fields string) *unstructured.Unstructured {
		return testkit.Object(fmt.Sprintf("apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {%s: %s}}, stringData: {password: p, %s}",
			name, repository.TypeLabel, kind, fields))
	}
	in := FromObjects([]*unstructured.Unstructured{
		secret("host", "repo-creds", "url: 'https://example.com'"), secret("group", "repo-creds", "url: 'https://example.com/a'"),
		secret("shared", "repository", "url: 'https://example.com/a/r.git'"), secret("own", "repository", "url: 'https://example.com/a/r', project: red"),
	})
	for _, test := range []struct{ url, project, want string }{
		{"https://example.com/a/r", "red", "own"}, {"https://example.com/a/r", "blue", "shared"},
		{"https://example.com/a/other", "red", "group"}, {"https://example.com/b", "red", "host"}, {"https://example.org/a", "red", ""},
	} {
		testkit.Equal(t, test.url+" "+test.project, test.want, cmp.Or(in.Login(test.url, test.project), &corev1.Secret{}).Name)
	}
}
