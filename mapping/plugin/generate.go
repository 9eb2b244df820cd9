package plugin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// Generate answers one request of argocd-cmp-server, which has put the repository into a directory, and the request into
// environment variables. It returns the objects as a YAML stream. The plugin needs a cluster for this.
func (p *Plugin) Generate(ctx context.Context, dir string, getenv func(name string) string) ([]byte, error) {
	application, err := p.requested(ctx, getenv)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	capabilities := apprender.Capabilities{APIVersions: strings.FieldsFunc(getenv("KUBE_API_VERSIONS"), func(r rune) bool { return r == ',' })}
	rendering, err := p.Render(ctx, application, Revision{Files: root.FS(), ID: getenv("ARGOCD_APP_REVISION")}, capabilities)
	if err != nil {
		return nil, err
	}

	var stream bytes.Buffer
	for _, object := range rendering.Objects {
		// JSON is YAML, and far quicker to write.
		stream.WriteString("---\n" + jsontree.Canonical(object.Object) + "\n")
	}
	return stream.Bytes(), nil
}

// requested returns the Application as the cluster has it, since a request does not name the destination cluster.
// It has the source of the request, which is what Argo CD keeps the result under.
func (p *Plugin) requested(ctx context.Context, getenv func(string) string) (*argov1.Application, error) {
	name, commit := getenv("ARGOCD_APP_NAME"), getenv("ARGOCD_APP_REVISION")
	switch {
	case p.cluster == nil || name == "":
		return nil, errors.New("the plugin has to be run by argocd-cmp-server, with access to the cluster")
	case !commitID.MatchString(commit):
		return nil, refuse("its files are not those of a commit, as with `argocd app diff --local`; use `argobridge diff`")
	case strings.Contains(name, "_"):
		return nil, refuse("it is not in the namespace %s", p.settings.ArgoNamespace)
	}
	application, err := p.cluster.application(ctx, p.settings.ArgoNamespace, name)
	if application == nil {
		return nil, cmp.Or(err, refuse("the cluster does not have it, so its destination is not known; create it with kubectl"))
	}

	source := &argov1.ApplicationSource{
		RepoURL: getenv("ARGOCD_APP_SOURCE_REPO_URL"), TargetRevision: getenv("ARGOCD_APP_SOURCE_TARGET_REVISION"),
		Path: getenv("ARGOCD_APP_SOURCE_PATH"), Plugin: &argov1.ApplicationSourcePlugin{Name: argocd.PluginName},
	}
	switch {
	case json.Unmarshal([]byte(getenv("ARGOCD_APP_PARAMETERS")), &source.Plugin.Parameters) != nil:
		return nil, refuse("its parameters cannot be read")
	case application.Spec.GetProject() != getenv("ARGOCD_APP_PROJECT_NAME"):
		return nil, refuse("the request has another project than the Application in the cluster")
	case isChosenByHand(application, commit):
		return nil, refuse("Argo CD has not seen the commit %s on its branch. If it is the newest, refresh and sync again", commit)
	}
	if application = withOneSource(application); !application.Spec.HasMultipleSources() {
		application.Spec.Source = source
	}
	return application, nil
}

// isChosenByHand reports whether someone syncs to a commit of their own choice. A pull request from a fork has one too.
func isChosenByHand(application *argov1.Application, commit string) bool {
	operation, status := application.Operation, application.Status
	if operation == nil || operation.Sync == nil || operation.InitiatedBy.Automated {
		return false
	}
	seen := append([]string{status.Sync.Revision}, status.Sync.Revisions...)
	for _, entry := range status.History {
		seen = append(append(seen, entry.Revision), entry.Revisions...)
	}
	isOwnChoice := func(revision string) bool {
		return revision != "" && !isSameRevision(revision, application.Spec.GetSource().TargetRevision)
	}
	return !slices.Contains(seen, commit) &&
		(isOwnChoice(operation.Sync.Revision) || slices.ContainsFunc(operation.Sync.Revisions, isOwnChoice))
}
