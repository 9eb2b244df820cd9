package plugin

import (
	"bytes"
	"cmp"
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

//go:embed install/*.tmpl
var installation embed.FS

//go:embed install/health.lua
var healthCheck string

// Files returns what installs the plugin in Argo CD, by file name: plugin.yaml for argocd-cmp-server, a kustomization with
// that file, the RBAC and the refresher, and the repo server's sidecar both as a kustomize patch and as values for the
// argo-cd chart. The image has to have argobridge on its PATH.
func (t *Tree) Files(image string) (map[string][]byte, error) {
	config, err := yamlstream.Marshal(t.plugin.config)
	if err != nil {
		return nil, err
	}
	data := map[string]any{
		"Config": string(config), "Checksum": digestOf(string(config))[:inputsLength], "Image": image,
		"Namespace": t.plugin.settings.ArgoNamespace, "Tenants": t.tenants(),
	}
	functions := template.FuncMap{
		"quote": jsontree.Canonical,
		"indent": func(width int, text string) string {
			pad := strings.Repeat(" ", width)
			return pad + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+pad)
		},
	}
	var templates *template.Template
	functions["part"] = func(name string) (string, error) {
		var text strings.Builder
		err := templates.ExecuteTemplate(&text, name, data)
		return text.String(), err
	}
	if templates, err = template.New("").Funcs(functions).ParseFS(installation, "install/*.tmpl"); err != nil {
		return nil, err
	}

	files := map[string][]byte{}
	names, _ := fs.Glob(installation, "install/*.yaml.tmpl") // The pattern is valid.
	for _, name := range names {
		var content bytes.Buffer
		err = cmp.Or(err, templates.ExecuteTemplate(&content, path.Base(name), data))
		files[strings.TrimSuffix(path.Base(name), ".tmpl")] = content.Bytes()
	}
	return files, err
}

// tenants returns the names of the service accounts that the plugin reads as, by their namespace.
func (t *Tree) tenants() map[string][]string {
	accounts := map[string][]string{}
	for _, u := range t.units {
		if namespace, name, isTenant := strings.Cut(u.Tenant, ":"); isTenant && !slices.Contains(accounts[namespace], name) {
			accounts[namespace] = slices.Sorted(slices.Values(append(accounts[namespace], name)))
		}
	}
	return accounts
}

// ArgoCDConfig returns the keys that the ConfigMap argocd-cm needs: the health check by which a sync wave waits for
// an Application that another depends on. Every other Application counts as Healthy in its parent.
func ArgoCDConfig() map[string]string {
	return map[string]string{"resource.customizations.health.argoproj.io_Application": healthCheck}
}
