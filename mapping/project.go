package mapping

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/naming"
	"github.com/argobridge/argobridge/tracking"
)

// project fills in the release, or blocks it with every reason that can be found.
func (r *Release) project(ctx context.Context) error {
	if !r.readHelmRelease() {
		return nil
	}
	r.Chart = &Chart{
		ReleaseName:      naming.Release(r.Name, r.spec.TargetNamespace, r.spec.ReleaseName),
		Namespace:        cmp.Or(r.spec.TargetNamespace, r.Namespace),
		StorageNamespace: cmp.Or(r.spec.StorageNamespace, r.Namespace),
		Confidential:     r.self.origin.Confidential,
	}
	source, err := r.resolveSource(ctx)
	if err != nil {
		return err
	}
	parameters, err := r.mergeValues(ctx)
	if err != nil {
		return err
	}
	r.readRenderOptions()
	r.readPostRenderers()
	if !r.blocked() {
		source.Helm = r.helmSource(parameters)
		r.buildApplication(source)
	}
	if r.blocked() {
		r.Application, r.Repository, r.Chart, r.Files = nil, nil, nil, nil
	}
	return nil
}

func (r *Release) readHelmRelease() bool {
	gvk := r.self.GroupVersionKind()
	switch {
	case gvk.Group != helmv2.GroupVersion.Group || gvk.Kind != helmv2.HelmReleaseKind ||
		!slices.Contains([]string{"v2", "v2beta2", "v2beta1"}, gvk.Version):
		r.block(finding.InvalidInput, r.self, "/apiVersion", "This is not a HelmRelease of helm.toolkit.fluxcd.io/v2, v2beta2 or v2beta1.")
	case r.Name == "":
		r.block(finding.InvalidInput, r.self, "/metadata/name", "The HelmRelease has no name.")
	case r.Namespace == "":
		r.block(finding.InvalidInput, r.self, "/metadata/namespace", "The HelmRelease has no namespace.")
	}
	if r.blocked() || !r.read(r.self, &r.spec) {
		return false
	}
	for _, name := range []struct{ field, value string }{
		{"/metadata/name", r.Name}, {"/metadata/namespace", r.Namespace},
		{"/spec/releaseName", r.spec.ReleaseName}, {"/spec/targetNamespace", r.spec.TargetNamespace},
	} {
		if name.value != "" && !variable.MatchString(name.value) && len(validation.IsDNS1123Subdomain(name.value)) > 0 {
			r.block(finding.InvalidInput, r.self, name.field, "The name is not valid: use lower-case letters, digits and dashes.")
		}
	}
	return true
}

func (r *Release) helmSource(parameters []argov1.HelmParameter) *argov1.ApplicationSourceHelm {
	helm := &argov1.ApplicationSourceHelm{
		ReleaseName: r.Chart.ReleaseName, Values: r.valuesText, Parameters: parameters,
		SkipCrds: r.Chart.SkipCRDs, SkipSchemaValidation: r.Chart.SkipSchemaValidation, PassCredentials: r.Chart.PassCredentials,
		IgnoreMissingValueFiles: r.Chart.IgnoreMissingValuesFiles && len(r.Chart.ValuesFiles) > 0,
	}
	for _, file := range r.Chart.ValuesFiles {
		if r.Chart.Kind == SourceGit {
			file = "/" + file // from the repository's root, as in Flux
		}
		helm.ValueFiles = append(helm.ValueFiles, strings.ReplaceAll(file, "$", "$$")) // Argo CD expands $VAR here
	}
	return helm
}

func (r *Release) buildApplication(source argov1.ApplicationSource) {
	r.Application = newApplication(r.applicationName, r.settings)
	r.Application.Annotations = map[string]string{tracking.LinkAnnotation: r.key().String()}
	r.Application.Finalizers = r.finalizers()
	r.Application.Spec.Source = &source
	r.Application.Spec.Destination = r.destination()
	r.Application.Spec.SyncPolicy = &argov1.SyncPolicy{SyncOptions: r.syncOptions(), Retry: r.retry()}
	r.addRules(r.namedDriftRules())
	if r.wrapper != nil {
		r.wrap(source)
	}
	r.reportInstanceLabel()
	if installsFlux(path.Base(cmp.Or(r.Chart.Name, r.Chart.URL))) {
		r.reportInstallsFlux()
	}
}

func (r *Release) reportInstanceLabel() {
	if r.applicationName == r.Chart.ReleaseName {
		return
	}
	severity := finding.Info
	if r.settings.Tracking == tracking.Label || r.settings.Tracking == tracking.AnnotationAndLabel {
		severity = finding.Warning
	}
	r.report(finding.InstanceLabel, severity, r.self, "/spec/releaseName",
		"The Application's name is not the Helm release's. A tracking method with a label overwrites app.kubernetes.io/instance with it, "+
			"and selectors such as a ServiceMonitor's stop matching. Track by annotation, or set application.instanceLabelKey.")
}

func newApplication(name string, s *settings) *argov1.Application {
	return &argov1.Application{
		TypeMeta:   metav1.TypeMeta{APIVersion: argov1.SchemeGroupVersion.String(), Kind: argov1.ApplicationSchemaGroupVersionKind.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: s.ArgoNamespace, Name: name},
		Spec:       argov1.ApplicationSpec{Project: s.Project},
	}
}

func (r *Release) destination() argov1.ApplicationDestination {
	destination := argov1.ApplicationDestination{Namespace: r.Chart.Namespace}
	config, field := r.self.origin.KubeConfig, ""
	if own := r.spec.KubeConfig; own != nil && own.SecretRef != nil {
		config, field = types.NamespacedName{Namespace: r.Namespace, Name: own.SecretRef.Name}, "/spec/kubeConfig"
	} else if own != nil && own.ConfigMapRef != nil {
		config, field = types.NamespacedName{Namespace: r.Namespace, Name: own.ConfigMapRef.Name}, "/spec/kubeConfig"
	}
	if config.Name == "" {
		destination.Server, destination.Name = r.settings.DestinationServer, r.settings.DestinationName
		return destination
	}
	r.Chart.Remote = true
	if destination.Name = cmp.Or(r.settings.Clusters[config.String()], r.settings.Clusters[config.Name]); destination.Name == "" {
		// Any guess is better than the local cluster, where a sync would succeed.
		destination.Name = config.Name
		r.hold(finding.Approximate, r.self, field,
			"Flux deploys this release to another cluster, so the destination is a cluster named %q. "+
				"Register it with Argo CD, and give its name with --cluster %[1]s=NAME.", config.Name)
	}
	return destination
}

// variable matches what Flux's post-build substitution replaces.
var variable = regexp.MustCompile(`\$\{#?([A-Za-z_]\w*)[^}]*\}`)

// reportVariables warns of each ${VAR} under node that Flux may have replaced.
func (r *Release) reportVariables(in input, pointer string, node any) {
	const optOut = "kustomize.toolkit.fluxcd.io/substitute"
	literal := r.settings.LiteralVariables
	if !in.origin.Unsubstituted || slices.Contains(literal, "*") ||
		in.GetAnnotations()[optOut] == "disabled" || in.GetLabels()[optOut] == "disabled" {
		return
	}
	jsontree.Walk(node, pointer, func(at string, value any) {
		text, _ := value.(string)
		if !strings.Contains(at, "${") && !strings.Contains(text, "${") {
			return
		}
		for _, match := range variable.FindAllStringSubmatch(at+" "+text, -1) {
			switch {
			case slices.Contains(literal, match[1]):
			case in.ref.Kind == "Secret": // its name is part of the Secret's text
				r.hold(finding.VariableLeft, in, at, "A ${...} is left in the Secret. Convert with --entry or --var, or declare it with --literal.")
			default:
				r.hold(finding.VariableLeft, in, at,
					"${%s} is left as it stands, but Flux may replace it. Convert with --entry or --var %[1]s=VALUE, "+
						"or declare it with --literal %[1]s.", match[1])
			}
		}
	})
}
