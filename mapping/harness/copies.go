package harness

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/shell"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/naming"
)

// RepositoryCopy is a repository Secret for one Argo CD project, to be made from one that exists.
type RepositoryCopy struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Original is the name of the Secret that it is a copy of.
	Original string `json:"original"`
	// Settings are the keys that hold no credentials, such as url and project.
	Settings map[string]string `json:"settings"`
	// Withheld are the names of the other keys, whose values have to come from the original.
	Withheld []string `json:"withheld,omitempty"`
}

// publicKeys are the keys of a repository Secret that may be shown. One that is not known is withheld.
var publicKeys = []string{
	"url", "type", "name", "project", "depth", "enableLfs", "enableOCI", "forceHttpBasicAuth", "githubAppEnterpriseBaseUrl",
	"insecure", "insecureIgnoreHostKey", "insecureOCIForceHttp", "noProxy", "useAzureWorkloadIdentity",
}

// Of a URL's parts before its host, only the user of SSH is no secret. A query can have a token.
var (
	sshUser       = regexp.MustCompile(`^(?:ssh://)?[\w.-]+@`)
	mayHoldSecret = regexp.MustCompile(`[@?]`)
)

// copyOf says which Secret a copy is made from, and for which project.
type copyOf struct{ original, project string }

// planCopy adds a copy to the plan unless it has it, and returns its name.
func (c *checker) planCopy(original *corev1.Secret, project string) string {
	if name, isPlanned := c.copyNames[copyOf{original.Name, project}]; isPlanned {
		return name
	}
	planned := RepositoryCopy{
		Namespace: c.Agent.Namespace,
		Name:      naming.QualifiedApplication(original.Name, project),
		Original:  original.Name,
		Settings:  map[string]string{"name": original.Name},
	}
	if c.secretNames[planned.Name] {
		planned.Name = naming.UniqueApplication(original.Name, project)
	}
	keys := slices.Concat(jsontree.Keys(original.Data), jsontree.Keys(original.StringData), repository.MissingKeys(original))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		value := repository.Value(original, key)
		if slices.Contains(publicKeys, key) && !mayHoldSecret.MatchString(sshUser.ReplaceAllString(value, "")) {
			planned.Settings[key] = cmp.Or(value, planned.Settings[key])
		} else {
			planned.Withheld = append(planned.Withheld, key)
		}
	}
	planned.Settings["project"] = project
	c.plan.Copies = append(c.plan.Copies, planned)
	c.copyNames[copyOf{original.Name, project}], c.secretNames[planned.Name] = planned.Name, true
	return planned.Name
}

// CopyManifests returns the plan's copies as YAML. Above each stands a command that makes it in the cluster, credentials included.
//
// In the YAML a withheld key has a list for its value, which Kubernetes refuses. That is on purpose: Argo CD
// prefers a project's own Secret, so a copy without its credentials would cut the project off from the repository.
func (p Plan) CopyManifests() string {
	var out strings.Builder
	for _, planned := range p.Copies {
		fmt.Fprintf(&out, "---\n# This makes the copy in the cluster, with the credentials of the original:\n# %s\n", planned.command())
		out.Write(planned.manifest())
	}
	return out.String()
}

func (r RepositoryCopy) metadata() map[string]any {
	return map[string]any{"name": r.Name, "namespace": r.Namespace, "labels": map[string]any{repository.TypeLabel: "repository"}}
}

func (r RepositoryCopy) manifest() []byte {
	data := map[string]any{}
	for key, value := range r.Settings {
		data[key] = value
	}
	for _, key := range r.Withheld {
		data[key] = []any{"replace this list by the value in " + r.Original}
	}
	// Texts in maps and lists always encode.
	manifest, _ := yamlstream.Marshal(map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": r.metadata(), "stringData": data})
	return manifest
}

// command replaces all of the metadata, since an owner or a tracking mark of the original would get the copy deleted.
func (r RepositoryCopy) command() string {
	patch := []any{map[string]any{"op": "replace", "path": "/metadata", "value": r.metadata()}}
	for _, key := range []string{"name", "project"} {
		value := base64.StdEncoding.EncodeToString([]byte(r.Settings[key]))
		patch = append(patch, map[string]any{"op": "add", "path": "/data/" + key, "value": value})
	}
	return fmt.Sprintf("kubectl -n %s get secret %s -o json | kubectl patch --local -f - --type json -o json -p %s | kubectl create -f -",
		shell.Word(r.Namespace), shell.Word(r.Original), shell.Word(jsontree.Canonical(patch)))
}
