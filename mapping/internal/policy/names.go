package policy

import (
	"encoding/json"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/naming"
)

// existingApplication is what naming needs to know of an Application that is already there.
type existingApplication struct {
	object      *unstructured.Unstructured
	name        string
	clusterName string
	destination argov1.ApplicationDestination
}

// decoded returns nil for an Application without a source, which only reserves its name.
func (e existingApplication) decoded() *argov1.Application {
	application := &argov1.Application{}
	// Unlike the unstructured converter, this reads on past a field of the wrong type.
	_ = json.Unmarshal([]byte(jsontree.Canonical(e.object.Object)), application)
	if len(application.Spec.GetSources()) == 0 {
		return nil
	}
	return application
}

// namer hands out the names of one namespace.
type namer struct {
	settings *Settings
	taken    map[string]bool
	linked   map[finding.Object][]existingApplication
}

// AssignNames gives each subject the name of its existing Application, or else the shortest
// name that nothing else has or wants. It comes after [AssignClusters].
func AssignNames(subjects []*Subject, existing []*unstructured.Unstructured, settings *Settings) {
	n := namer{settings: settings, taken: map[string]bool{}, linked: map[finding.Object][]existingApplication{}}
	for _, application := range existing {
		n.note(application)
	}

	var unnamed []*Subject
	seen := map[finding.Object]bool{}
	for _, subject := range subjects {
		if seen[subject.Place.Object] {
			subject.Findings.Block(finding.DuplicateObject, subject.Place,
				"The %s is given twice. Give it once.", subject.Place.Object.Kind)
			continue
		}
		seen[subject.Place.Object] = true
		if !n.keepName(subject) {
			unnamed = append(unnamed, subject)
		}
	}

	for round, form := range n.forms() {
		unnamed = n.nameUncontested(unnamed, form, round > 0)
	}
	for _, subject := range unnamed {
		subject.Findings.Block(finding.NameCollision, subject.Place.At("/metadata/name"),
			"Every name that its Application could get is taken. Rename the other Application.")
	}
}

func (n *namer) note(application *unstructured.Unstructured) {
	if application == nil {
		return
	}
	name, namespace := application.GetName(), application.GetNamespace()
	elsewhere := namespace != "" && namespace != n.settings.ArgoNamespace
	if elsewhere || n.taken[name] {
		return
	}
	n.taken[name] = true
	if link, ok := LinkOf(application); ok {
		n.linked[link] = append(n.linked[link], existingApplication{
			object:      application,
			name:        name,
			clusterName: application.GetAnnotations()[ClusterAnnotation],
			destination: argov1.ApplicationDestination{
				Server: jsontree.Get[string](application.Object, "spec", "destination", "server"),
				Name:   jsontree.Get[string](application.Object, "spec", "destination", "name"),
			},
		})
	}
}

// keepName reports whether the Applications that link to the subject decide its name.
func (n *namer) keepName(subject *Subject) bool {
	var own []existingApplication
	for _, application := range n.linked[subject.link()] {
		switch {
		case n.isOwn(application, subject):
			own = append(own, application)
		case n.settings.ClusterName == "":
			subject.Findings.Warn(finding.OtherCluster, subject.Place,
				"Application %s was made from an object of this name, but for another cluster, so it is left as it is. "+
					"Give each cluster a cluster name, which ends the names of its Applications.", application.name)
		}
	}
	switch len(own) {
	case 0:
		return false
	case 1:
		subject.ApplicationName, subject.Existing = own[0].name, own[0].decoded()
	default:
		subject.Findings.Block(finding.DuplicateObject, subject.Place,
			"Applications %s and %s both link to it. Remove the link annotation from one.", own[0].name, own[1].name)
	}
	return true
}

// isOwn tells a subject's Application from that of its namesake in another cluster.
// To take that one over would point it here, and leave the other cluster's workloads without an owner.
func (n *namer) isOwn(application existingApplication, subject *Subject) bool {
	if application.clusterName != "" && application.clusterName != n.settings.ClusterName {
		return false
	}
	to := application.destination
	unknown := to.Server == "" && to.Name == ""
	wasGuessed := to.Name != "" && to.Name == subject.KubeConfig.Name
	return unknown || wasGuessed || argocd.SameCluster(to, subject.Cluster)
}

type nameForm func(namespace, name string) string

// forms returns the ways to make a name, the best first.
func (n *namer) forms() []nameForm {
	plain := func(_, name string) string { return naming.Application(name) }
	forms := []nameForm{plain, naming.QualifiedApplication, naming.UniqueApplication}
	if n.settings.QualifyNames {
		forms = forms[1:]
	}
	if cluster := n.settings.ClusterName; cluster != "" {
		for i, form := range forms {
			forms[i] = func(namespace, name string) string { return naming.ManagedApplication(form(namespace, name), cluster) }
		}
	}
	return forms
}

// nameUncontested names the subjects for which the form gives a free name, and returns the others.
func (n *namer) nameUncontested(subjects []*Subject, form nameForm, isFallback bool) []*Subject {
	names := make([]string, len(subjects))
	wanted := map[string]int{}
	for i, subject := range subjects {
		names[i] = form(subject.Key().Namespace, subject.Key().Name+subject.NameSuffix)
		wanted[names[i]]++
	}
	var contested []*Subject
	for i, subject := range subjects {
		name := names[i]
		if wanted[name] > 1 || n.taken[name] {
			contested = append(contested, subject)
			continue
		}
		subject.ApplicationName = name
		n.taken[name] = true
		if isFallback {
			subject.Findings.Warn(finding.NameCollision, subject.Place.At("/metadata/name"),
				"Another Application has or wants the same name, so this one is %s. A rename deletes workloads: "+
					"when you convert again, give the existing Applications as input, or use the same output directory.", name)
		}
	}
	return contested
}
