package analysis

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/argobridge/argobridge/mapping/finding"
)

// typesVersion is the Kubernetes whose fields client-go knows.
const typesVersion = "1.37"

// clientSideRemedy has a condition, since a large CRD is the most common reason for server-side apply.
const clientSideRemedy = "Client-side apply lets it pass, but is a choice only if no object is too large for it."

// reportRefusals reports what server-side apply refuses and client-side apply lets pass.
// It reads each object with the code and the schema that the API server uses for that.
func (a *analyzer) reportRefusals(kubeVersion string) {
	if !a.mode.ServerSideApply {
		return
	}
	a.reportRefusedNulls()
	converter := applyconfigurations.NewTypeConverter(scheme.Scheme)
	for _, o := range a.base().objects {
		_, err := converter.ObjectToTyped(&unstructured.Unstructured{Object: o.Content})
		var faults typed.ValidationErrors
		if !errors.As(err, &faults) {
			continue
		}
		at := field{object: o}.place()
		// Only the path of a fault is quoted, since its message may hold a value.
		for _, fault := range faults {
			isUnknownField := strings.Contains(fault.ErrorMessage, "not declared in schema")
			switch {
			case strings.Contains(fault.ErrorMessage, "duplicate entries"):
				a.findings.Fail(finding.ApplyRefused, at,
					"The list %s has one key twice, which server-side apply refuses. "+
						"Remove the repeat in the values. "+clientSideRemedy, fault.Path)
			case isUnknownField && isNewerThanTypes(kubeVersion):
				a.findings.Warn(finding.ApplyRefused, at,
					"Kubernetes %s has no field %s. Unless the cluster's version has added it, "+
						"server-side apply refuses the object.", typesVersion, fault.Path)
			case isUnknownField:
				a.findings.Fail(finding.ApplyRefused, at,
					"Kubernetes has no field %s, so server-side apply refuses the object. "+
						"Take it out of the values. "+clientSideRemedy, fault.Path)
			}
		}
	}
}

// reportRefusedNulls reports the nulls in custom resources, which only client-side apply has pruned for it.
func (r *reporter) reportRefusedNulls() {
	schemas := schemasIn(r.base().objects)
	for _, o := range r.base().objects {
		for _, f := range schemas.refusedNulls(o) {
			r.findings.Hold(finding.ApplyRefused, f.place(),
				"The field is null, which server-side apply refuses unless the CRD allows it. "+
					"Give it a value. "+clientSideRemedy)
		}
	}
}

func isNewerThanTypes(kubeVersion string) bool {
	cluster, err := version.ParseGeneric(kubeVersion)
	if err != nil {
		return false
	}
	return version.MajorMinor(cluster.Major(), cluster.Minor()).GreaterThan(version.MustParseGeneric(typesVersion))
}
