package policy

import (
	"strconv"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CompareOptions is the annotation that switches an Application's server-side diff on or off.
const CompareOptions = "argocd.argoproj.io/compare-options"

// SetServerSideDiff says whether Argo CD compares by a dry run on the API server.
// An explicit false also overrides the setting of the whole installation.
func SetServerSideDiff(application *argov1.Application, on bool) {
	metav1.SetMetaDataAnnotation(&application.ObjectMeta, CompareOptions, "ServerSideDiff="+strconv.FormatBool(on))
}

// HasServerSideDiff reports whether the Application itself asks for a server-side diff.
func HasServerSideDiff(application *argov1.Application) bool {
	return strings.Contains(application.Annotations[CompareOptions], "ServerSideDiff=true")
}
