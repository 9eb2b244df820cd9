package outdir

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/naming"
)

// Format is the version of [Record]. A later release may add keys, and reads all earlier versions.
const Format = 1

// RecordFile returns the path of an Application's record. Its directory and its
// extension are such that no tool takes it for a manifest.
func RecordFile(application string) string {
	return path.Join(Applications, ".cutover", application+".record")
}

// IdleRecordFile returns the path of the record of a Kustomization that has no Application.
func IdleRecordFile(namespace, name string) string {
	return path.Join(Applications, ".cutover", naming.UniqueApplication(namespace, name)+idleSuffix)
}

const idleSuffix = ".idle"

// Record is what the cut-over has to know of a release, beyond its Application.
// It is meant for Git, so it holds neither a value nor a hash of one.
type Record struct {
	Format int `json:"format"`
	// Kind is that of the Flux object, unless it is a HelmRelease. Namespace and Name are the object's.
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Application is empty for a Kustomization that has nothing to apply.
	Application string `json:"application"`
	// Project names the file of the AppProject, for a tenant.
	Project string `json:"project,omitempty"`

	// OnPlugin is set if package plugin renders the Application. RenderedBy then names its parent, unless it is the root.
	OnPlugin   bool   `json:"onPlugin,omitempty"`
	RenderedBy string `json:"renderedBy,omitempty"`

	// HasOverlay is set if the source of a Kustomization's Application is an overlay in the directory.
	HasOverlay bool `json:"hasOverlay,omitempty"`
	// Written has a digest of that source, and of each part of the overlay. Any other part is a person's.
	Written []string `json:"written,omitempty"`
	// Entry is the directory that was walked, from the one that Flux builds from. Top is that one, unless it is the repository's top.
	Entry string `json:"entry,omitempty"`
	Top   string `json:"top,omitempty"`
	// LeftOut are the objects of a Kustomization that only its releases use.
	LeftOut []finding.Object `json:"leftOut,omitempty"`

	ReleaseName      string `json:"releaseName"`
	StorageNamespace string `json:"storageNamespace"`
	// Remote is set if the HelmRelease itself names another cluster.
	Remote bool `json:"remote,omitempty"`
	// Wrapped is set if the Application's source is a Kustomize wrapper.
	Wrapped bool `json:"wrapped,omitempty"`
	// HasValuesFile is set if the Application has the directory as its second source, and its values in a file there.
	HasValuesFile bool `json:"hasValuesFile,omitempty"`
	// VersionSuffixed is set if Flux adds build metadata to the chart's version.
	VersionSuffixed bool `json:"versionSuffixed,omitempty"`
	// Confidential is set if the Application may hold a Secret's value.
	Confidential bool `json:"confidential,omitempty"`
	// Repository names the file of the repository Secret for its URL, if there is one.
	Repository string `json:"repository,omitempty"`

	// ArgoVersion is the Argo CD that the Application was made for, and so tells which Helm renders it.
	ArgoVersion string `json:"argoVersion,omitempty"`
	// KubeVersion and APIVersions are what the chart was rendered for. Both are empty if it was not rendered.
	KubeVersion string   `json:"kubeVersion,omitempty"`
	APIVersions []string `json:"apiVersions,omitempty"`
	// Rules has the digest of each rule that came from the render, and that a fix may therefore replace.
	Rules []string `json:"rules,omitempty"`
	// ClusterID is the UID of the namespace kube-system, if the conversion asked a cluster.
	ClusterID string `json:"clusterID,omitempty"`
	// Kustomizations are the one that applies the HelmRelease and its parents, the outermost first.
	// For a Kustomization, the last is itself.
	Kustomizations []Kustomization `json:"kustomizations,omitempty"`
	// Removal is the edit that takes the HelmRelease out of Git.
	Removal Edit `json:"removal"`
	// Dependants has the file and line of each Flux object that waits for the release, by its kind and name.
	Dependants map[string]string `json:"dependants,omitempty"`

	// WaitsThroughParents is set if a Kustomization above the release waits for other releases.
	WaitsThroughParents bool `json:"waitsThroughParents,omitempty"`
	InstallsFlux        bool `json:"installsFlux,omitempty"`
	// Holds are the findings that keep the Application from syncing by itself.
	Holds []finding.Finding `json:"holds,omitempty"`
	// Adopted is what the Application gains when the cut-over is finished.
	Adopted Powers `json:"adopted"`
	// Finished is set once the release has left Flux.
	Finished bool `json:"finished,omitempty"`
}

// Object returns the Flux object.
func (r *Record) Object() finding.Object {
	return finding.Object{Kind: cmp.Or(r.Kind, policy.HelmReleaseKind), Namespace: r.Namespace, Name: r.Name}
}

// IsIdle reports whether this is a Kustomization that has no Application.
func (r *Record) IsIdle() bool { return r.Kind == policy.KustomizationKind && r.Application == "" }

// Key returns the Flux object's namespace and name.
func (r *Record) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

// Parent returns the Kustomization that applies the Flux object, or the zero name if none is recorded.
func (r *Record) Parent() types.NamespacedName {
	above := r.Kustomizations
	if r.Kind == policy.KustomizationKind && len(above) > 0 {
		above = above[:len(above)-1]
	}
	if len(above) == 0 {
		return types.NamespacedName{}
	}
	nearest := above[len(above)-1]
	return types.NamespacedName{Namespace: nearest.Namespace, Name: nearest.Name}
}

// Kustomization is a Flux Kustomization. Its Path is empty if that is not known.
type Kustomization struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Path      string `json:"path,omitempty"`
}

// Edit is a change to one file in Git.
type Edit struct {
	File        string `json:"file,omitempty"`
	Instruction string `json:"instruction"`
	Patch       string `json:"patch,omitempty"`
}

// Powers are what lets an Application change or delete live objects unasked. [policy.Disarm] takes them away.
type Powers struct {
	Automated  *argov1.SyncPolicyAutomated `json:"automated,omitempty"`
	Replace    bool                        `json:"replace,omitempty"`
	Finalizers []string                    `json:"finalizers,omitempty"`
}

// PowersOf returns the powers that an Application has.
func PowersOf(application *argov1.Application) Powers {
	var powers Powers
	for _, finalizer := range application.Finalizers {
		if argocd.IsCascading(finalizer) {
			powers.Finalizers = append(powers.Finalizers, finalizer)
		}
	}
	if sync := application.Spec.SyncPolicy; sync != nil {
		powers.Automated, powers.Replace = sync.Automated.DeepCopy(), sync.SyncOptions.HasOption(argocd.Replace)
	}
	return powers
}

// IsZero reports whether there are no powers.
func (p Powers) IsZero() bool { return p.Automated == nil && !p.Replace && len(p.Finalizers) == 0 }

// GiveTo gives an Application these powers, and no others.
func (p Powers) GiveTo(application *argov1.Application) {
	policy.Disarm(application)
	application.Finalizers = append(application.Finalizers, p.Finalizers...)
	if application.Spec.SyncPolicy == nil {
		application.Spec.SyncPolicy = &argov1.SyncPolicy{}
	}
	sync := application.Spec.SyncPolicy
	sync.Automated = p.Automated.DeepCopy()
	if p.Replace {
		sync.SyncOptions = sync.SyncOptions.AddOption(argocd.Replace)
	}
}

// ReadRecord reads the record of an Application.
func ReadRecord(files fs.FS, application string) (*Record, error) {
	return readRecord(files, RecordFile(application))
}

func readRecord(files fs.FS, name string) (*Record, error) {
	var record Record
	if err := ReadYAML(files, name, &record); err != nil {
		return nil, err
	}
	if record.Format < 1 || record.Format > Format {
		return nil, fmt.Errorf("%s has the format %d, and this release of argobridge reads up to %d", name,
			record.Format, Format)
	}
	return &record, nil
}

// ReadYAML decodes a file with one document. Its error quotes nothing of the file.
func ReadYAML(files fs.FS, name string, into any) error {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	text, err := yamlstream.Text(data)
	if err == nil {
		err = yaml.Unmarshal([]byte(text), into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, yamlstream.Chunk{Line: 1}.Explain(err))
	}
	return nil
}

// RuleDigest is how a file or a record names a rule that argobridge has written. Any edit of the rule changes it.
func RuleDigest(r rule.Rule) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %q", r.Group, r.Kind, r.Namespace, r.Name,
		r.JSONPointers, r.JQPathExpressions, r.ManagedFieldsManagers))
	return fmt.Sprintf("%x", sum[:4])
}
