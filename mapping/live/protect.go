package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// protectionManager owns the annotations of a protected object. Argo CD's syncs leave those of another manager alone.
const protectionManager = fieldManager + ".keep"

// Protect keeps Argo CD from deleting those of an Application's live objects that Flux never deletes, such as a claim
// with helm.sh/resource-policy: keep. It annotates them, and takes the annotations off one that is no longer to be kept.
// The client is for the destination cluster, and the objects are those in the Application's status, so call it
// after a sync and again before each change to the Application.
//
// A finding names an object that it could not protect. Add it to the release, whose Application then does not prune.
func Protect(ctx context.Context, c client.Client, application *argov1.Application) ([]finding.Finding, error) {
	p := protector{client: c, application: application, change: func(_ string, write func() error) error { return write() }}
	err := p.protectAll(ctx)
	return p.unprotected, err
}

// protector protects the objects of one Application.
type protector struct {
	client      client.Client
	application *argov1.Application
	// change makes each write.
	change func(description string, write func() error) error
	// unprotected has a warning for each object that may be kept and has no protection.
	unprotected report.List
}

func (p *protector) protectAll(ctx context.Context) error {
	for _, resource := range p.application.Status.Resources {
		if resource.Hook {
			continue
		}
		err := p.protect(ctx, resource)
		if apierrors.IsForbidden(err) {
			p.warn(resource, "This object cannot be read or annotated with the rights at hand")
		} else if err != nil {
			return fmt.Errorf("protecting %s %s: %w", resource.Kind, resource.Name, err)
		}
	}
	return nil
}

func (p *protector) warn(resource argov1.ResourceStatus, why string) {
	p.unprotected.Warn(finding.KeepPolicy, report.Place{Object: finding.Object{
		Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name,
	}}, "%s. Argo CD could delete what Flux would keep, so the Application prunes nothing.", why)
}

func (p *protector) protect(ctx context.Context, resource argov1.ResourceStatus) error {
	object, err := metadataOf(ctx, p.client, resource)
	if err != nil || object == nil {
		return err
	}
	isKept, err := p.isKept(object)
	switch {
	case err != nil:
		return err
	case !isKept:
		return p.withdraw(ctx, object)
	}
	missing := map[string]string{}
	for key, options := range policy.Protection() {
		value, isSet := object.Annotations[key]
		present := strings.Split(strings.ReplaceAll(value, " ", ""), ",")
		switch {
		case slices.Contains(present, options[0]):
		case !isSet:
			missing[key] = strings.Join(options, ",")
		case resource.RequiresPruning:
			// The object has left the Application, so no sync puts the manifest's value back.
			missing[key] = strings.Join(append(slices.Clone(options), value), ",")
		case key == manifest.SyncOptionsAnnotation:
			p.warn(resource, "Flux never deletes this object, and its own sync options lack Prune=false")
		}
	}
	if sync := p.application.Spec.SyncPolicy; sync != nil && sync.SyncOptions.HasOption(argocd.Replace) && !resource.RequiresPruning {
		p.warn(resource, "Flux never deletes this object, and each sync with Replace=true takes its protection off")
	}
	if len(missing) == 0 {
		return nil
	}
	for key := range policy.Protection() {
		if _, isMissing := missing[key]; !isMissing && slices.Contains(policy.OwnersOf(object, key), protectionManager) {
			missing[key] = object.Annotations[key]
		}
	}
	return p.change(fmt.Sprintf("keep Argo CD from deleting %s %s", object.Kind, object.Name), func() error {
		return applyAnnotations(ctx, p.client, object, missing, client.FieldOwner(protectionManager), client.ForceOwnership)
	})
}

func (p *protector) withdraw(ctx context.Context, object *metav1.PartialObjectMetadata) error {
	if !isManagedBy(object, protectionManager) {
		return nil
	}
	return p.change(fmt.Sprintf("take the protection off %s %s", object.Kind, object.Name), func() error {
		return applyAnnotations(ctx, p.client, object, nil, client.FieldOwner(protectionManager))
	})
}

// isKept reports whether Flux would leave a live object in the cluster when it leaves the chart, or Git.
func (p *protector) isKept(live *metav1.PartialObjectMetadata) (bool, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	content = policy.WithoutGuard(&unstructured.Unstructured{Object: content}).Object
	object := manifest.New(content, "", "")
	if from, _ := policy.LinkOf(p.application); from.Kind != policy.KustomizationKind {
		// Helm puts its name on what the templates have made, and not on the CRDs of crds/.
		isLooseCRD := object.IsCRD() && object.Annotation(helmReleaseAnnotation) == ""
		_, isTracked := live.Annotations[trackingAnnotation]
		return object.IsKeptByHelm() || isLooseCRD && (isTracked || live.Labels[instanceLabel] != ""), err
	}
	return object.IsKeptByKustomization(), err
}

// protector returns one for the Application as it will be once it has its powers.
func (e *executor) protector(target *Cluster) *protector {
	application := e.application.DeepCopy()
	e.plannedPowers().GiveTo(application)
	return &protector{client: target.client, application: application, change: e.change}
}
