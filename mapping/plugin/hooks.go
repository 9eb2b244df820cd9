package plugin

import (
	"errors"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/manifest"
)

// Argo CD runs every install and upgrade hook in each sync. So a render has only those that Helm would run now.

const hookAnnotation = "helm.sh/hook"

// dueEvents returns those of a hook's events at which it is to run.
func (d *deployment) dueEvents(annotation string) []string {
	spec := d.projection.HelmRelease()
	action, isDisabled := "-install", spec.GetInstall().DisableHooks
	if d.isUpgrade() {
		action, isDisabled = "-upgrade", spec.GetUpgrade().DisableHooks
	}
	runsNow := !isDisabled && d.record.isPending(d.application)
	return slices.DeleteFunc(strings.Split(strings.ReplaceAll(annotation, " ", ""), ","), func(event string) bool {
		isDue := runsNow && strings.HasSuffix(event, action) || strings.HasSuffix(event, "-delete") && !spec.GetUninstall().DisableHooks
		return !isDue
	})
}

func (d *deployment) isDeployed(o *manifest.Object) bool {
	events := o.Annotation(hookAnnotation)
	return events == "" || len(d.dueEvents(events)) > 0
}

// timed returns the annotations of a hook with only the events that are due.
func (d *deployment) timed(annotations map[string]string) map[string]string {
	events, spec := d.dueEvents(annotations[hookAnnotation]), d.projection.HelmRelease()
	annotations[hookAnnotation] = strings.Join(events, ",")

	// Argo CD runs a post hook only once all else is Healthy, which may take the hook's work. Flux has been told not to wait.
	waits := d.isUpgrade() && !spec.GetUpgrade().DisableWait || !d.isUpgrade() && !spec.GetInstall().DisableWait
	if isOnlyPost := len(events) == 1 && (events[0] == "post-install" || events[0] == "post-upgrade"); isOnlyPost && !waits {
		annotations["argocd.argoproj.io/hook"] = "Sync"
	}
	return annotations
}

// checkHooksWillRun keeps self-heal from deploying an upgrade before the parent has asked for it, since such a sync runs no hook.
func (d *deployment) checkHooksWillRun(objects []*manifest.Object) error {
	isHook := func(o *manifest.Object) bool { return o.Role() == manifest.SyncHook }
	if d.healsItself() && d.isNew && !d.isAsked && slices.ContainsFunc(objects, isHook) {
		return errors.New("the release has changed, and its upgrade has hooks. It starts with the next sync of the parent")
	}
	return nil
}
