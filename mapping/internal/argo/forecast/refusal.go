package forecast

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/apiserver"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/shell"
	"github.com/argobridge/argobridge/mapping/finding"
)

const correctIt = "Correct the manifest."

func kubectl(verb string, key manifest.Key) string {
	command := "kubectl " + verb + " " + shell.Word(strings.TrimSuffix(strings.ToLower(key.Kind)+"."+key.Group, ".")+"/"+key.Name)
	if key.Namespace != "" {
		command += " -n " + shell.Word(key.Namespace)
	}
	return command
}

func (r *run) reportRefused(one *item, refusals []apiserver.Refusal, wayThrough string) {
	var reasons []string
	for _, refusal := range refusals {
		if r.After.Server.Confidential {
			refusal.Reason = "the reason is withheld, since it may quote a Secret's value"
		}
		reasons = append(reasons, strings.TrimPrefix(refusal.Field+": "+strings.TrimSuffix(refusal.Reason, "."), ": "))
	}
	r.Findings.Add(finding.UpdateRefused, r.severity(), one.place(""),
		"The API server will refuse this object (%s). %s", strings.Join(reasons[:min(len(reasons), 3)], "; "), wayThrough)
}

// wayThrough returns the step that loses least.
func wayThrough(ctx context.Context, server *apiserver.Server, old, target *unstructured.Unstructured) string {
	key := manifest.New(target.Object, "", "").Key
	_, asNew := server.Create(ctx, target)
	_, asReplacement := server.Update(ctx, old, target, apiserver.Replace)
	_, asApplied := server.Update(ctx, old, target, apiserver.ClientSideApply)
	selectorOf := func(o *unstructured.Unstructured) string {
		return jsontree.Canonical(jsontree.At(o.Object, "/spec/selector"))
	}
	changesSelector := selectorOf(old) != selectorOf(target)
	deleteIt := func(flags string) string {
		return "After the merge, run `" + kubectl("delete", key) + flags + "`, and sync. "
	}
	switch {
	case len(asNew) > 0:
		return correctIt
	case len(asApplied) == 0:
		return "Client-side apply gets past this. Deploy this change with the annotation " + manifest.SyncOptionsAnnotation +
			": ServerSideApply=false on the object, and without Replace=true."
	case len(asReplacement) == 0:
		return "The merge with the live object fails. After the merge, sync this one object with `argocd app sync --replace --resource`."
	case key.IsCRD():
		return "Do not delete the CRD, since all its objects would go. Keep the old field or version until they have been migrated."
	case key.HoldsData():
		return "Do not delete the object, since its data may go. Undo the change, or add another one under a new name and copy the data."
	case key.Is("apps", "StatefulSet") && !changesSelector:
		return deleteIt(" --cascade=orphan") + "Its Pods and its claims stay, and a new claim template counts only for new claims."
	case key.Is("apps", "StatefulSet") && jsontree.At(old.Object, "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted") == "Delete":
		return "Deleting it would delete its claims. First deploy it with persistentVolumeClaimRetentionPolicy.whenDeleted: Retain."
	case key.Group == "apps":
		return deleteIt("") + "Its Pods stop until the sync has made it anew, and its claims stay."
	case key.Is("batch", "Job"):
		return deleteIt("") + "The Job then runs again. To have Argo CD do that at each change, annotate it with " +
			manifest.SyncOptionsAnnotation + ": Force=true,ServerSideApply=false."
	case key.Is("", "Secret"):
		return "Give the Secret a new name. If it holds a generated value, first copy the live value there."
	case key.Is("", "Service"):
		return deleteIt("") + "It gets a new address, and a new load balancer if it has one."
	case manifest.IsBuiltInGroup(key.Group):
		return deleteIt("") + "It is absent in between."
	}
	return "Undo the change, or ask the operator's manual: deleting the object may delete what it manages."
}
