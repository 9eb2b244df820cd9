package manifest

import (
	"cmp"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// Selector has the fields of Flux's own, to which it converts. The first five are patterns for the whole text.
type Selector struct {
	Group              string `json:"group,omitempty"`
	Version            string `json:"version,omitempty"`
	Kind               string `json:"kind,omitempty"`
	Namespace          string `json:"namespace,omitempty"`
	Name               string `json:"name,omitempty"`
	AnnotationSelector string `json:"annotationSelector,omitempty"`
	LabelSelector      string `json:"labelSelector,omitempty"`
}

// Matcher returns a function that tells the selected objects, or an error if the selector is not valid.
func (s Selector) Matcher() (func(*Object) bool, error) {
	var patterns []*regexp.Regexp
	for _, pattern := range []string{s.Group, s.Version, s.Kind, s.Name, s.Namespace} {
		compiled, err := regexp.Compile("^(?:" + cmp.Or(pattern, ".*") + ")$")
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, compiled)
	}
	byLabel, err := labels.Parse(s.LabelSelector)
	if err != nil {
		return nil, err
	}
	byAnnotation, err := labels.Parse(s.AnnotationSelector)
	if err != nil {
		return nil, err
	}
	return func(o *Object) bool {
		for i, text := range []string{o.Group, o.Version, o.Kind, o.Name, o.Namespace} {
			if !patterns[i].MatchString(text) {
				return false
			}
		}
		object := unstructured.Unstructured{Object: o.Content}
		return byLabel.Matches(labels.Set(object.GetLabels())) && byAnnotation.Matches(labels.Set(object.GetAnnotations()))
	}, nil
}
