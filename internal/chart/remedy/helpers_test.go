package remedy_test

import (
	"bytes"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/argobridge/argobridge/internal/chart/remedy"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// generated is a template expression for a random value.
const generated = "{{ randAlphaNum 12 | b64enc }}"

func options() remedy.Options {
	return remedy.Options{ReleaseName: "rel", Namespace: "ns"}
}

// chartOf returns a chart with one template, which has the given documents.
func chartOf(values string, documents ...string) *chart.Chart {
	return chartWith(map[string]string{"values.yaml": values, "templates/a.yaml": strings.Join(documents, "\n---\n")})
}

func chartWith(files map[string]string) *chart.Chart {
	archive := chartserver.Chart{Name: "web", Version: "1.0.0", Files: files}.Archive()
	return testkit.Must(loader.LoadArchive(bytes.NewReader(archive)))
}

func when(condition, text string) string { return "{{ if " + condition + " }}" + text + "{{ end }}" }

func unless(condition, text string) string { return when("not ("+condition+")", text) }

// nameFrom is a template expression for the name in a value, or else the given one.
func nameFrom(value, fallback string) string {
	return fmt.Sprintf("{{ %s | default %q }}", value, fallback)
}

func object(apiVersion, kind, name, fields string) string {
	return fmt.Sprintf("{ apiVersion: %s, kind: %s, metadata: { name: %s }, %s }", apiVersion, kind, name, fields)
}

func secret(name, data string) string { return object("v1", "Secret", name, "data: { "+data+" }") }

// deployment has one container with the given fields, and the given volumes.
func deployment(container, volumes string) string {
	pod := "containers: [{ name: app, " + container + " }], volumes: [" + volumes + "]"
	return object("apps/v1", "Deployment", "app", "spec: { template: { spec: { "+pod+" } } }")
}

// variable is an entry of env that reads a key of a Secret.
func variable(secretName, key string) string {
	const entry = "{ name: %s, valueFrom: { secretKeyRef: { name: %s, key: %s } } }"
	return fmt.Sprintf(entry, strings.ToUpper(key), secretName, key)
}

func env(entries ...string) string { return "env: [" + strings.Join(entries, ", ") + "]" }

// describe returns the settings and the Secrets of a remedy, as in "a.b=name" and "name has [key], replaces [old]".
func describe(r remedy.Remedy) []string {
	var lines []string
	for _, s := range r.Settings {
		lines = append(lines, fmt.Sprint(s.Key(), "=", s.Value))
	}
	for _, s := range r.Secrets {
		lines = append(lines, fmt.Sprintf("%s has %v, replaces %v", s.Name, s.Keys, s.Replaces))
	}
	if r.NeedsCertManager {
		lines = append(lines, "cert-manager")
	}
	return lines
}
