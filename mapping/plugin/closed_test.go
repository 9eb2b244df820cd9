package plugin_test

import (
	"encoding/base64"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"net/http"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/encrypted"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/plugin"
)

func TestOnlyWhatTheConfigurationListsIsServed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, map[string]string{"elsewhere/web.yaml": helmRelease("shop", "hidden", "")})
	w.config.Projects = append(w.config.Projects, "tenant")
	w.deliver("")
	for want, edit := range map[string]func(*argov1.ApplicationSpec){
		"its repository and revision": func(s *argov1.ApplicationSpec) { s.Sources[0].RepoURL = "https://git.example.com/fork.git" },
		"repository and revision are": func(s *argov1.ApplicationSpec) { s.Sources[0].TargetRevision = "a-branch" },
		"the top of the repository":   func(s *argov1.ApplicationSpec) { s.Sources[0].Path = "elsewhere" },
		"does not list the project":   func(s *argov1.ApplicationSpec) { s.Project = "other" },
		"belongs to the project":      func(s *argov1.ApplicationSpec) { s.Project = "tenant" },
		"serves only the cluster":     func(s *argov1.ApplicationSpec) { s.Destination.Server = "https://east.example.com" },
		"its only source":             func(s *argov1.ApplicationSpec) { s.Sources = append(s.Sources, s.Sources[0]) },
		"KIND/NAMESPACE/NAME":         func(s *argov1.ApplicationSpec) { s.Sources[0].Plugin.Parameters = nil },
		"does not reach": func(s *argov1.ApplicationSpec) {
			s.Sources[0].Plugin.Parameters[0].String_ = new("HelmRelease/shop/hidden")
		},
	} {
		application := w.application("web")
		edit(&application.Spec)
		_, err := w.plugin().Render(t.Context(), application, w.revision(), apprender.Capabilities{})
		if !errors.Is(err, plugin.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("the refusal should say %q, and is: %v", want, err)
		}
	}
}

func TestARequestHasToBeForALiveApplicationAndACommit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.deliver("")
	dir, application := testkit.Folder(t, w.files), w.application("web")
	generate := func(changes map[string]string) (string, error) {
		env := map[string]string{
			"ARGOCD_APP_NAME": "web", "ARGOCD_APP_REVISION": w.revision().ID, "ARGOCD_APP_PROJECT_NAME": "default",
			"ARGOCD_APP_SOURCE_REPO_URL": fleetURL, "ARGOCD_APP_SOURCE_TARGET_REVISION": "main", "ARGOCD_APP_SOURCE_PATH": ".",
			"ARGOCD_APP_PARAMETERS": jsontree.Canonical(application.Spec.GetSource().Plugin.Parameters),
		}
		maps.Copy(env, changes)
		stream, err := w.plugin().Generate(t.Context(), dir, func(name string) string { return env[name] })
		return string(stream), err
	}
	testkit.Equal(t, "the objects", 3, strings.Count(testkit.Must(generate(nil)), "---\n"))

	application.Operation = &argov1.Operation{Sync: &argov1.SyncOperation{Revisions: []string{"refs/pull/1/head"}}}
	w.save(application)
	for want, changes := range map[string]map[string]string{
		"not those of a commit":        {"ARGOCD_APP_REVISION": "main"},
		"not in the namespace":         {"ARGOCD_APP_NAME": "team_web"},
		"the cluster does not have it": {"ARGOCD_APP_NAME": "other"},
		"another project":              {"ARGOCD_APP_PROJECT_NAME": "other"},
		"cannot be read":               {"ARGOCD_APP_PARAMETERS": "{"},
		"has not seen the commit":      nil,
	} {
		if _, err := generate(changes); !errors.Is(err, plugin.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("the refusal should say %q, and is: %v", want, err)
		}
	}
}

func TestABadChildStaysInItsParentsRender(t *testing.T) {
	t.Parallel()
	for want, fields := range map[string]string{
		"missing-values": "valuesFrom: [{kind: Secret, name: absent}]",
		"other-cluster":  "kubeConfig: {secretRef: {name: east}}",
		"/spec/timeout":  "timeout: [soon]",
	} {
		w := newWorld(t, map[string]string{"apps/api.yaml": helmRelease("shop", "api", "")})
		w.deliver("")
		before := w.application("web")
		w.files["apps/web.yaml"] = helmRelease("shop", "web", fields)
		testkit.Equal(t, want+": the children", []string{"Application/api", "Application/web"}, w.sync("root", "apps"))
		testkit.Equal(t, want+": its finalizers", before.Finalizers, w.application("web").Finalizers)
		w.expectError("web", want)
		w.sync("api")
	}
}

func TestAFailureIsNeverAnEmptyRender(t *testing.T) {
	t.Parallel()
	for want, files := range map[string]map[string]string{
		"apps/broken.yaml": {"apps/broken.yaml": "a: ["},
		"gone":             {"cluster/apps.yaml": kustomization("flux-system", "apps", "path: ./gone")},
		"vars": {
			"cluster/apps.yaml": kustomization("flux-system", "apps", "path: ./apps, postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"),
		},
		"the keys for SOPS": {
			"cluster/apps.yaml": kustomization("flux-system", "apps", "path: ./apps, decryption: {provider: sops, secretRef: {name: age}}"),
		},
		"no key at hand": {
			"cluster/apps.yaml": kustomization("flux-system", "apps", "path: ./apps, decryption: {provider: sops}"),
			"apps/secret.yaml":  encryptedSecret(),
		},
	} {
		w := newWorld(t, nil)
		w.deliver("")
		maps.Copy(w.files, files)
		testkit.Equal(t, want+": the root's children", []string{"Application/apps"}, w.sync("root"))
		w.expectError("apps", want)
	}
}

func encryptedSecret() string {
	return encrypted.File("a.yaml", "{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: values}, stringData: {key: hunter2}}")
}

func TestSOPSIsDecryptedWithFluxsKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t, map[string]string{
		"cluster/apps.yaml": kustomization("flux-system", "apps", "path: ./apps, decryption: {provider: sops, secretRef: {name: age}}"),
		"apps/secret.yaml":  encryptedSecret(),
	})
	key := base64.StdEncoding.EncodeToString([]byte(encrypted.Key()))
	w.create("apiVersion: v1, kind: Secret, metadata: {namespace: flux-system, name: age}, data: {a.agekey: " + key + "}")
	w.deliver("valuesFrom: [{kind: Secret, name: values, valuesKey: key, targetPath: key}]")
	testkit.Equal(t, "the value", "hunter2", w.secret("key"))
	testkit.Check(filepath.WalkDir(w.options.CacheDir, func(name string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(name) // A directory has none.
		testkit.Equal(t, "the value is in "+name, false, strings.Contains(string(content), "hunter2"))
		return nil
	}))
}

func TestAClusterThatDoesNotAnswerIsAnError(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.deliver("")
	for failing, application := range map[string]string{"/secrets/app": "web", "/secrets/argobridge": "web", "/helmreleases/": "apps"} {
		w.failing = failing
		w.expectError(application, "server")
	}
}

func TestAnApplicationHasNoPowersWhileFluxHasItsObject(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.deliver("")
	w.create("apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: shop, name: web}")
	w.expectError("web", "while Flux still has its object")
	w.sync("apps")
	web := w.application("web")
	testkit.Equal(t, "its powers", true, len(web.Finalizers) == 0 && !strings.Contains(jsontree.Canonical(web.Spec), "prune"))
}

func TestACommitIsNotSyncedUnderThePolicyThatItEnds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.deliver("")
	w.files["cluster/apps.yaml"] = strings.Replace(w.files["cluster/apps.yaml"], "prune: true", "prune: false", 1)
	w.expectError("apps", "may no longer sync or prune")
	w.sync("root", "apps")
}

func TestATenantReadsAndDeclaresAsItsAccount(t *testing.T) {
	t.Parallel()
	w := newWorld(t, map[string]string{
		"cluster/red.yaml": kustomization("red", "team", "path: ./red, serviceAccountName: deployer"),
		"red/own.yaml":     helmRelease("red", "own", "serviceAccountName: deployer"),
	})
	w.create("apiVersion: v1, kind: ConfigMap, metadata: {namespace: argocd, name: argocd-cm}, data: {application.sync.impersonation.enabled: 'true'}")
	w.create("apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: foreign}, data: {key: aHVudGVyMg==}")
	w.config.Projects = append(w.config.Projects, testkit.Must(w.plugin().Walk(t.Context(), w.revision())).Projects()[0].Name)
	// A tenant may not write Applications, so the root renders its release.
	testkit.Equal(t, "the root's children", []string{"Application/apps", "Application/own", "Application/team"}, slices.Sorted(slices.Values(w.sync("root"))))
	w.sync("team", "own")

	w.files["red/own.yaml"] = helmRelease("red", "own", "serviceAccountName: deployer, values: {peek: shop}")
	w.expectError("own", "cannot be rendered")
	w.files["red/own.yaml"] = helmRelease("shop", "theft", "")
	w.expectError("team", "may not create a HelmRelease in shop")
	testkit.Equal(t, "the root's children then", []string{"Application/apps", "Application/own", "Application/team"},
		slices.Sorted(slices.Values(w.sync("root"))))
}

func TestASecretIsNeverDeployedEncrypted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, map[string]string{"apps/secret.yaml": encryptedSecret()})
	w.sync("root")
	w.expectError("apps", "no spec.decryption")
}

func TestAReleaseThatCannotBeLookedAtStaysInItsParentsRender(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*world){
		"its values cannot be read": func(w *world) { w.failing = "/configmaps/values" },
		"its chart cannot be found": func(w *world) { w.charts = http.NotFoundHandler() },
	} {
		w := newWorld(t, map[string]string{"apps/web.yaml": helmRelease("shop", "web", "valuesFrom: [{kind: ConfigMap, name: values, optional: true}]")})
		fail(w)
		testkit.Equal(t, name, []string{"Application/web"}, w.sync("root", "apps"))
		if _, err := w.render("web"); err == nil {
			t.Errorf("%s, and it renders", name)
		}
	}
}
