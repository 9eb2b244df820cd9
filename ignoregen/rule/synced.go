package rule

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// Applied returns what a sync with RespectIgnoreDifferences applies for an object that is live: the target, with the
// live values of the ignored fields. It follows normalizeTargetResources, which Argo CD's controller does not export.
func (s Set) Applied(target, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	var documents [3][]byte
	for i, object := range []*unstructured.Unstructured{s.Without(target), s.Without(live), live} {
		var err error
		if documents[i], err = json.Marshal(object); err != nil {
			return nil, err
		}
	}
	merged, err := restoreIgnored(target, documents[0], documents[1], documents[2])
	if err != nil {
		return nil, err
	}
	applied := &unstructured.Unstructured{}
	return applied, applied.UnmarshalJSON(merged)
}

// restoreIgnored adds to the bare target what the rules have taken from the live object.
func restoreIgnored(object *unstructured.Unstructured, bareTarget, bareLive, live []byte) ([]byte, error) {
	typed, unknownKind := scheme.Scheme.New(object.GroupVersionKind())
	if unknownKind != nil {
		ignored, err := jsonpatch.CreateMergePatch(bareLive, live)
		if err != nil {
			return nil, err
		}
		return jsonpatch.MergePatch(bareTarget, ignored)
	}
	lists, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil, err
	}
	ignored, err := strategicpatch.CreateThreeWayMergePatch(live, live, bareLive, lists, true)
	if err != nil {
		return nil, err
	}
	return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(bareTarget, ignored, lists)
}
