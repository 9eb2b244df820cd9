package mapping

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/naming"
	"github.com/argobridge/argobridge/tracking"
)

// assignNames gives each release the shortest name that nothing else has or
// wants. The order of the releases does not matter, and blocked ones count,
// so that neither a moved file nor a mended release renames an Application.
func assignNames(releases []*Release, existing []*unstructured.Unstructured, s *settings) {
	taken, linked := map[string]bool{}, map[types.NamespacedName][]string{}
	for _, application := range existing {
		if application == nil || application.GetNamespace() != "" && application.GetNamespace() != s.ArgoNamespace || taken[application.GetName()] {
			continue
		}
		taken[application.GetName()] = true
		if release, ok := tracking.Link(application); ok {
			linked[release] = append(linked[release], application.GetName())
		}
	}
	var unnamed []*Release
	seen := map[types.NamespacedName]bool{}
	for _, r := range releases {
		switch names := linked[r.key()]; {
		case seen[r.key()]:
			r.block(finding.DuplicateObject, r.self, "", "The HelmRelease is given twice. Give it once.")
		case len(names) > 1:
			r.block(finding.DuplicateObject, r.self, "",
				"Applications %s and %s both link to this release. Remove the link annotation from one.", names[0], names[1])
		case len(names) == 1:
			r.applicationName = names[0]
		default:
			unnamed = append(unnamed, r)
		}
		seen[r.key()] = true
	}
	forms := []func(namespace, name string) string{
		func(_, name string) string { return naming.Application(name) }, naming.QualifiedApplication, naming.UniqueApplication,
	}
	if s.QualifyNames {
		forms = forms[1:]
	}
	for round, form := range forms {
		unnamed = nameUncontested(unnamed, form, taken, round > 0)
	}
	for _, r := range unnamed {
		r.block(finding.NameCollision, r.self, "/metadata/name", "Every name for this release's Application is taken. Rename the other Application.")
	}
}

// holdNamesakes finds releases that Helm knows by one name in one place. Their Applications would fight over the same objects.
func holdNamesakes(releases []*Release) {
	byPlace := map[[4]string][]*Release{}
	for _, r := range releases {
		if r.Application != nil {
			to := r.Application.Spec.Destination
			place := [4]string{to.Server, to.Name, to.Namespace, r.Chart.ReleaseName}
			byPlace[place] = append(byPlace[place], r)
		}
	}
	for _, namesakes := range byPlace {
		for i, r := range namesakes {
			if other := namesakes[(i+1)%len(namesakes)]; other != r {
				r.hold(finding.SharedOwnership, r.self, "/spec/releaseName",
					"HelmRelease %s has the same Helm release name and namespace, so both Applications would claim its objects. Keep one.", other.key())
			}
		}
	}
}

func labelForHarness(releases []*Release, environment string) {
	names := make([]string, len(releases))
	for i, r := range releases {
		names[i] = r.applicationName
	}
	for i, service := range identifier.SuggestAll(names) {
		if application := releases[i].Application; application != nil {
			application.Labels = map[string]string{identifier.ServiceLabel: service, identifier.EnvironmentLabel: identifier.Suggest(environment)}
		}
	}
}

// nameUncontested names the releases for which form gives a free name, and returns the others.
func nameUncontested(releases []*Release, form func(namespace, name string) string, taken map[string]bool, isFallback bool) []*Release {
	wanted := map[string]int{}
	for _, r := range releases {
		wanted[form(r.Namespace, r.Name)]++
	}
	var contested []*Release
	for _, r := range releases {
		name := form(r.Namespace, r.Name)
		if wanted[name] > 1 || taken[name] {
			contested = append(contested, r)
			continue
		}
		r.applicationName, taken[name] = name, true
		if isFallback {
			r.report(finding.NameCollision, finding.Warning, r.self, "/metadata/name",
				"Another Application has or wants the same name, so this one is %s. A rename deletes workloads: "+
					"when you convert again, give the existing Applications as input, or use the same --out-dir.", name)
		}
	}
	return contested
}
