package policy

import (
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// ClusterAnnotation says which cluster's object an Application was made from, where one Argo CD serves several.
const ClusterAnnotation = "argobridge.github.io/cluster"

// IntervalAnnotation says how soon an Application on the plugin has to be rendered anew, to see a change that is in no commit.
const IntervalAnnotation = "argobridge.github.io/interval"

// Subject is a Flux object that wants an Application.
type Subject struct {
	// Place is the Flux object. Its kind, namespace and name identify the subject.
	Place report.Place
	// KubeConfig is the Secret or ConfigMap with which Flux reaches another cluster, if it does.
	KubeConfig types.NamespacedName
	// KubeConfigField is where the object names it. It is empty if a parent does.
	KubeConfigField string
	// NameSuffix ends the name that the subject wants for its Application.
	NameSuffix string
	// Needs are the subjects that have to be running first.
	Needs []Need

	// Cluster is set by [AssignClusters]. Its namespace is empty.
	Cluster argov1.ApplicationDestination
	// ApplicationName is set by [AssignNames].
	ApplicationName string
	// Existing is the subject's Application as it is now, or nil. It is set by [AssignNames].
	Existing *argov1.Application
	// Application is nil until the projection has built it, and stays nil if the subject is blocked.
	Application *argov1.Application
	Findings    report.List
}

// Need is one dependency of a subject.
type Need struct {
	On finding.Object
	// Field is where the subject states it. It is empty if the dependency is that of a parent.
	Field string
}

// Key returns the namespace and the name of the Flux object.
func (s *Subject) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: s.Place.Object.Namespace, Name: s.Place.Object.Name}
}

// Blocked reports whether a finding rules an Application out.
func (s *Subject) Blocked() bool { return finding.Blocked(s.Findings) }

// NewApplication returns an Application that has only its name and its project.
func (s *Settings) NewApplication(name string) *argov1.Application {
	apiVersion, kind := argov1.ApplicationSchemaGroupVersionKind.ToAPIVersionAndKind()
	return &argov1.Application{
		APIVersion: apiVersion, Kind: kind,
		Namespace: s.ArgoNamespace, Name: name,
		Spec: argov1.ApplicationSpec{Project: s.Project},
	}
}

// StartApplication gives the subject an Application with its name, its link to the subject, and its destination.
func (s *Subject) StartApplication(namespace string, settings *Settings) {
	s.Application = settings.NewApplication(s.ApplicationName)
	s.Application.Annotations = map[string]string{linkAnnotation(s.Place.Object.Kind): s.Key().String()}
	if settings.ClusterName != "" {
		s.Application.Annotations[ClusterAnnotation] = settings.ClusterName
	}
	s.Application.Spec.Destination = s.Cluster
	s.Application.Spec.Destination.Namespace = namespace
}

// LabelForHarness labels each Application with the environment, and with a service that is named after it.
func LabelForHarness(subjects []*Subject, environment string) {
	names := make([]string, len(subjects))
	for i, subject := range subjects {
		names[i] = subject.ApplicationName
	}
	for i, service := range identifier.SuggestAll(names) {
		if application := subjects[i].Application; application != nil {
			application.Labels = map[string]string{
				identifier.ServiceLabel:     service,
				identifier.EnvironmentLabel: identifier.Suggest(environment),
			}
		}
	}
}
