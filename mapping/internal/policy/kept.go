package policy

import (
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// KeptAnnotation lists the objects for whose sake an Application does not prune, as KIND/NAMESPACE/NAME on one line each.
// Without it, the conversion that follows an object's removal from the chart would switch pruning back on, and so delete it.
const KeptAnnotation = "argobridge.github.io/kept-objects"

// ReportKept takes the objects that Flux never deletes, and all objects of the render. Unless something protects
// the live ones, its warning keeps the Application from pruning, also once they have left the render.
func (s *Subject) ReportKept(kept, rendered []finding.Object, settings *Settings) {
	s.Findings = slices.DeleteFunc(s.Findings, func(f finding.Finding) bool { return f.Code == finding.KeepPolicy })
	delete(s.Application.Annotations, KeptAnnotation)
	if settings.KeptObjectsProtected || settings.Sync == SyncAdopt {
		for _, object := range kept {
			s.Findings.Inform(finding.KeepPolicy, report.Place{Object: object},
				"Flux never deletes this object. The live object gets Prune=false, so that Argo CD does not either.")
		}
		// The cut-over may never be made, and a later conversion then needs the list.
		if !settings.KeptObjectsProtected && len(s.keptEarlier()) > 0 {
			metav1.SetMetaDataAnnotation(&s.Application.ObjectMeta, KeptAnnotation, s.Existing.Annotations[KeptAnnotation])
		}
		return
	}
	for _, object := range s.keptEarlier() {
		if !slices.Contains(rendered, object) {
			kept = append(kept, object)
		}
	}
	var lines []string
	for _, object := range kept {
		s.Findings.Warn(finding.KeepPolicy, report.Place{Object: object}.See(finding.SetKeptObjectsProtected),
			"Flux never deletes this object and Argo CD would prune it, so the Application prunes nothing. To have it prune, "+
				"move it with the cut-over, or annotate the live object with argocd.argoproj.io/sync-options: Prune=false and say so.")
		lines = append(lines, object.Kind+"/"+object.Namespace+"/"+object.Name)
	}
	if slices.Sort(lines); len(lines) > 0 {
		metav1.SetMetaDataAnnotation(&s.Application.ObjectMeta, KeptAnnotation, strings.Join(slices.Compact(lines), "\n"))
	}
}

// keptEarlier returns the objects in the annotation of the Application that exists.
func (s *Subject) keptEarlier() []finding.Object {
	if s.Existing == nil {
		return nil
	}
	return Kept(s.Existing)
}

// Kept returns the objects in an Application's [KeptAnnotation].
func Kept(application *argov1.Application) (objects []finding.Object) {
	for line := range strings.Lines(application.Annotations[KeptAnnotation]) {
		if parts := strings.SplitN(strings.TrimSpace(line), "/", 3); len(parts) == 3 {
			objects = append(objects, finding.Object{Kind: parts[0], Namespace: parts[1], Name: parts[2]})
		}
	}
	return objects
}

// forbidsPruning reports whether a finding names an object that nothing protects.
func forbidsPruning(f finding.Finding) bool {
	return f.Code == finding.KeepPolicy && f.Severity != finding.Info
}
