package plugin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/chart/carry"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// record is what Helm's own record is to Flux. It is one of the Application's objects, so it changes in the same sync as the
// others, and a change to a hook alone starts a sync. It holds no value, but is a Secret since its digests are made from values.
type record struct {
	// Inputs is the digest of what the revision was made from, and Time when it was first rendered.
	Inputs   string    `json:"inputs"`
	Revision int       `json:"revision"`
	Time     time.Time `json:"time"`
	// Chart is a digest of the chart. Version is the one that Flux has shown to it, which may have a suffix.
	Chart   string `json:"chart"`
	Version string `json:"version,omitempty"`
	// Pending is set if the revision's hooks have to run.
	Pending *pending `json:"pending,omitempty"`
	// CRDs are those of crds/ that the revision applies.
	CRDs   []string     `json:"crds,omitempty"`
	Fields carry.Memory `json:"fields"`
}

// pending says how far an Application's history went before a revision. A later entry there is the sync that has run its hooks.
type pending struct {
	Application types.UID `json:"application"`
	LastSync    int64     `json:"lastSync"`
}

const (
	recordType = "argobridge.github.io/release"
	recordKey  = "release"
)

// IsOwn reports whether an object of a [Rendering] has no equal under Flux: a child Application, or the record of a release.
func IsOwn(object *unstructured.Unstructured) bool {
	return object.GetKind() == "Secret" && object.Object["type"] == recordType ||
		argocd.Is(object, "Application") && argocd.NamesPlugin(object)
}

func (d *deployment) recordName() types.NamespacedName {
	chart := d.projection.Chart
	return types.NamespacedName{Namespace: chart.StorageNamespace, Name: argocd.PluginRecordPrefix + chart.ReleaseName}
}

func (d *deployment) recordObject(content any) *manifest.Object {
	name := d.recordName()
	return manifest.New(map[string]any{
		"apiVersion": "v1", "kind": "Secret", "type": recordType, "metadata": map[string]any{"namespace": name.Namespace, "name": name.Name},
		"data": map[string]any{recordKey: base64.StdEncoding.EncodeToString([]byte(jsontree.Canonical(content)))},
	}, "", "")
}

func lastSyncOf(application *argov1.Application) int64 {
	if len(application.Status.History) == 0 {
		return -1
	}
	return application.Status.History.LastRevisionHistory().ID
}

// isPending reports whether no sync has run the hooks of the revision to their end.
func (r record) isPending(application *argov1.Application) bool {
	return r.Pending != nil && r.Pending.Application == application.UID && r.Pending.LastSync == lastSyncOf(application)
}

// readState works out which revision is rendered, from what the cluster shows.
func (d *deployment) readState(ctx context.Context) error {
	last, err := d.lastRecord(ctx)
	if err != nil {
		return err
	}
	inputs, identity := d.inputs(d.resolved), d.chartIdentity(d.resolved)
	if d.record = last; last.Inputs == inputs {
		return nil
	}
	d.isNew = true
	d.record = record{
		Inputs: inputs, Revision: last.Revision + 1, Time: time.Now().UTC().Truncate(time.Second), Chart: identity, Fields: last.Fields,
		Pending: &pending{d.application.UID, lastSyncOf(d.application)},
	}
	if last.Chart == identity {
		d.record.Version = last.Version
	}
	// An install that has failed is tried again, with its hooks.
	if last.Revision == 1 && last.isPending(d.application) {
		d.record.Revision = 1
	}
	return nil
}

// lastRecord returns the zero record for a release that is not installed.
func (d *deployment) lastRecord(ctx context.Context) (last record, err error) {
	secretKind := corev1.SchemeGroupVersion.WithKind("Secret")
	secret, err := read.One(ctx, d.cluster.as(d.Tenant), secretKind, d.recordName())
	if err != nil {
		return last, err
	}
	if secret != nil {
		if json.Unmarshal(fluxobject.Object{Unstructured: secret}.Values()[recordKey], &last) != nil || last.Fields == nil {
			return last, fmt.Errorf("the Secret %s has been edited. Delete it; the release then takes an upgrade, and keeps its passwords",
				d.recordName())
		}
		return last, nil
	}

	if original, err := d.cluster.fluxObject(ctx, d.Object); err != nil {
		return last, err
	} else if original != nil && deployed.Of(original).Running != nil {
		return d.recordOfFlux(deployed.Of(original)), nil
	}
	stored, err := read.All(ctx, d.cluster.as(d.Tenant), secretKind, client.InNamespace(d.recordName().Namespace),
		client.MatchingLabels{"owner": "helm", "name": d.projection.Chart.ReleaseName, "status": "deployed"})
	for _, helmRecord := range stored {
		revision, _ := strconv.Atoi(helmRecord.GetLabels()["version"]) // Helm writes a number.
		last.Revision = max(last.Revision, revision, 1)
	}
	isOtherRelease := func(resource argov1.ResourceStatus) bool {
		return strings.HasPrefix(resource.Name, argocd.PluginRecordPrefix) && resource.Name != d.recordName().Name
	}
	if lastSyncOf(d.application) >= 0 && !slices.ContainsFunc(d.application.Status.Resources, isOtherRelease) {
		last.Revision = max(last.Revision, 1) // The record has been deleted.
	}
	return last, err
}

// recordOfFlux adopts the revision that Flux has deployed, unless Git has moved on from it.
func (d *deployment) recordOfFlux(status deployed.Status) record {
	last := record{Revision: status.Running.Version, Time: status.Running.LastDeployed.UTC()}
	if deployed.WithoutSuffix(status.RunningVersion) != deployed.WithoutSuffix(d.chart.Metadata.Version) {
		return last
	}
	last.Chart, last.Version = d.chartIdentity(d.resolved), status.RunningVersion
	if !status.HasOtherValues(d.projection.Chart.Values) {
		last.Inputs, d.isAdopted = d.inputs(d.resolved), true
	}
	return last
}
