package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// Cutover moves the releases and the Kustomizations of one output directory from Flux to Argo CD. Flux and Dir have to be set.
type Cutover struct {
	// Dir is the output directory. Finish writes to it.
	Dir string
	// Flux is the cluster that has the HelmReleases.
	Flux *Cluster
	// Argo is the cluster in which Argo CD runs; the default is Flux.
	Argo *Cluster
	// Remote is the cluster to which a HelmRelease with a kubeConfig deploys.
	Remote *Cluster

	// Only selects releases. Each entry is a namespace, or the NAMESPACE/NAME of a HelmRelease or
	// else of a Kustomization with all that is under it, which may have its kind and a slash before it.
	// The default is all.
	Only []string
	// Accept names differences that are not to refuse a step. Each entry is
	// CODE, NAMESPACE/NAME:CODE, or NAMESPACE/NAME:CODE:KIND/NAME with a JSON pointer after it if need be.
	Accept []string
	// DryRun makes no change, and gives in each [Result] the changes that the step would make.
	DryRun bool
	// Timeout bounds each wait for Flux or Argo CD; the default is five minutes.
	Timeout time.Duration
	// Progress, if set, is told of each change and each wait, one call at a time.
	Progress func(release types.NamespacedName, message string)

	// Verify and Start render each chart anew, so they do not use the CacheDir of the tools.
	apprender.Tools
}

// State is where a release stands in its cut-over.
type State string

// The states, in the order in which a release goes through them.
const (
	// StateFlux means that Flux manages the release.
	StateFlux State = "flux"
	// StateStarting means that Start or Undo has not run to its end. Run either again.
	StateStarting State = "starting"
	// StateStarted means that the HelmRelease is fenced, and that Argo CD has synced.
	StateStarted State = "started"
	// StateFinishing means that Finish has not run to its end. There is no way back; run it again.
	StateFinishing State = "finishing"
	// StateFinished means that Argo CD alone manages the release.
	StateFinished State = "finished"
	// StateUnknown means that the clusters have neither the HelmRelease nor the Application, or did not say.
	StateUnknown State = "unknown"
)

// Result is the outcome of a step for one release. The step was refused, or failed, if a finding is an error.
type Result struct {
	// Kind is HelmRelease or Kustomization. Namespace and Name are that object's.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Application is empty for a Kustomization that has nothing to apply.
	Application string `json:"application"`
	// OnPlugin is set if package plugin renders the Application from Flux's files.
	OnPlugin bool `json:"onPlugin,omitempty"`
	// State is that after the step.
	State State `json:"state"`
	// Sync and Health are the Application's, if there is one.
	Sync   string `json:"sync,omitempty"`
	Health string `json:"health,omitempty"`
	// Changes are those that were made, or that a dry run would make.
	Changes  []string          `json:"changes"`
	Findings []finding.Finding `json:"findings"`
}

// Status says where each release stands. It only reads.
func (c Cutover) Status(ctx context.Context) ([]Result, error) {
	return c.run(ctx, childrenFirst, ifKnown((*planner).planStatus), (*planner).planWarnings)
}

// Verify says for each release whether Argo CD would deploy what Flux has deployed, and keep what is live. Its only writes are dry runs.
// Its findings name fields, and never show a value.
func (c Cutover) Verify(ctx context.Context) ([]Result, error) {
	return c.run(ctx, childrenFirst, ifKnown((*planner).planVerify))
}

// Start verifies each release, creates its Application, fences its HelmRelease, and syncs without pruning
// and without hooks. It goes wave by wave, waits until each is Healthy, and takes Flux's own release last.
// Then it does the same for each Kustomization, unless that applies something which stays with Flux.
func (c Cutover) Start(ctx context.Context) ([]Result, error) {
	return c.run(ctx, childrenFirst, ifKnown((*planner).planStart), (*planner).planWarnings)
}

// Undo gives each release back to Flux, and deletes its Application but none of its objects.
// It is refused once Finish has begun.
func (c Cutover) Undo(ctx context.Context) ([]Result, error) {
	return c.run(ctx, parentsFirst, ifKnown((*planner).planUndo))
}

// Finish deletes each started HelmRelease and Helm's records, takes Flux's marks off the workloads,
// switches automated sync on where nothing holds it, and updates the directory. It is refused while
// Flux could bring the HelmRelease back, or while something that stays with Flux waits for it.
func (c Cutover) Finish(ctx context.Context) ([]Result, error) {
	return c.run(ctx, parentsFirst, (*planner).planFinish, (*planner).planHandOver)
}

// run takes one step for each selected release. An error means that none could be taken, or that ctx has ended.
func (c Cutover) run(ctx context.Context, direction direction, steps ...step) ([]Result, error) {
	if c.Flux == nil {
		return nil, errNoFlux
	}
	c.Argo = cmp.Or(c.Argo, c.Flux)
	c.Timeout = cmp.Or(c.Timeout, 5*time.Minute)
	c.CacheDir = ""
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	moves, err := c.selectMoves(ctx, outdir.Folder{Root: root})
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		for _, stage := range stages(moves, direction) {
			const atOnce = 4
			var group errgroup.Group
			group.SetLimit(atOnce)
			for _, m := range stage {
				group.Go(func() error { return m.take(ctx, step) })
			}
			if err := group.Wait(); err != nil {
				return nil, err
			}
		}
	}
	results := make([]Result, len(moves))
	for i, m := range moves {
		results[i] = m.result()
	}
	return results, nil
}

var errNoFlux = errors.New("the cut-over needs the cluster in which Flux runs")

func (c Cutover) selectMoves(ctx context.Context, folder outdir.Folder) ([]*move, error) {
	entries, err := folder.Entries()
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", c.Dir, err)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s has no Application that was made from a Flux object; give an output directory", c.Dir)
	}
	slices.SortStableFunc(entries, outdir.CompareMoves)
	selected, err := selectEntries(entries, c.Only)
	if err != nil {
		return nil, err
	}
	shared, err := newRun(ctx, c, folder, entries)
	if err != nil {
		return nil, err
	}
	moves := make([]*move, len(selected))
	for i, entry := range selected {
		moves[i] = newMove(shared, entry)
	}
	return moves, nil
}
