package controller

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/finding"
)

// These annotations let a restarted controller see that an Application is up to date, without a render.
const (
	// inputsAnnotation is a hash of the projection and of the cluster's capabilities.
	inputsAnnotation = ownPrefix + "inputs"
	// specAnnotation is a hash of the spec as it was written, which shows edits by others.
	specAnnotation = ownPrefix + "spec"
	// revisionAnnotation is what a floating version resolved to.
	revisionAnnotation = ownPrefix + "revision"
	// heldAnnotation says why automated sync is off.
	heldAnnotation = ownPrefix + "held"
	// heldChangesAnnotation is the library's, on an upgrade that is held as dangerous.
	heldChangesAnnotation = ownPrefix + "held-changes"
	heldPrefix            = "Automated sync is off; see the events. Findings: "
)

var renders = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
	Name: "argobridge_renders_total", Help: "Charts that were rendered to find their ignore rules.",
})

// schedule says when a release's source is next asked.
type schedule struct {
	// attempt is what the rest is about: the inputs, the credentials and the last reconcile request.
	attempt  string
	next     time.Time
	revision string
	// failure is why the last attempt failed; retries counts those in a row.
	failure *health.State
	retries int
	// isProtected is set once the objects that Helm keeps have been protected, after the sync of this attempt.
	isProtected bool
}

func (s *schedule) fail(reason, message string, interval time.Duration) health.State {
	const firstRetry, maxDoublings = 2 * time.Second, 8
	s.failure = &health.State{Phase: health.PhaseWaiting, Reason: reason, Message: message}
	s.next = time.Now().Add(min(firstRetry<<min(s.retries, maxDoublings), interval))
	s.retries++
	return *s.failure
}

// rollout is one skip a release that is neither suspended nor deleted.
type rollout struct {
	*reconciler
	helmRelease
	release *mapping.Release
	options bridge.Options
	inputs  string
	// current is the Application, or nil.
	current  *argov1.Application
	schedule *schedule
}

func (r *reconciler) deploy(ctx context.Context, h helmRelease) (time.Duration, error) {
	served, err := r.capabilities.get(ctx)
	if err != nil {
		return 0, err
	}
	o := rollout{reconciler: r, helmRelease: h, options: r.bridge}
	o.options.KubeVersion, o.options.APIVersions = served.KubeVersion, served.APIVersions
	if err := o.project(ctx); err != nil {
		return 0, err
	}
	if o.current, err = r.applications.find(ctx, o.key()); err != nil {
		return 0, err
	}
	if err := r.applications.spare(ctx, o.current); err != nil {
		return 0, err
	}
	if o.release.Application == nil {
		return h.interval(), r.setStatus(ctx, h, blockedState(o.release.Findings), o.current)
	}
	o.inputs = hash(o.release.Application, served, o.options.ExtraRules)
	o.loadSchedule()
	state, err := o.converge(ctx)
	if err != nil {
		return 0, err
	}
	again := h.interval()
	if wait := time.Until(o.schedule.next); wait > 0 {
		again = min(again, wait)
	}
	if state.Reason == reasonDependency {
		again = min(again, pollInterval)
	}
	return again, r.setStatus(ctx, h, state, o.current)
}

// project works the Application out, but for what a render adds.
func (o *rollout) project(ctx context.Context) (err error) {
	o.options.KeptObjectsProtected = o.reachesWorkloads(o.helmRelease)
	if o.release, err = mapping.Project(ctx, o.Unstructured, o.flux, o.options.Options); err != nil {
		return err
	}
	// Which account Argo CD takes depends on the Application's destination, so that has to be known first.
	o.options.ServiceAccountsEnforced, err = o.syncsAsAccount(ctx, o.helmRelease, o.release.Application)
	if o.options.ServiceAccountsEnforced {
		o.release, err = mapping.Project(ctx, o.Unstructured, o.flux, o.options.Options)
	}
	if err == nil && o.release.Application != nil {
		spareWorkloads(o.release.Application)
	}
	return err
}

func (o *rollout) key() types.NamespacedName { return client.ObjectKeyFromObject(o.Unstructured) }

func (o *rollout) loadSchedule() {
	request, _ := o.request()
	attempt := hash(o.inputs, o.release.Chart.Credentials, request)
	stored, _ := o.schedules.Load(o.key())
	o.schedule, _ = stored.(*schedule)
	if o.schedule == nil || o.schedule.attempt != attempt {
		o.schedule = &schedule{attempt: attempt}
		o.schedules.Store(o.key(), o.schedule)
	}
}

// converge leaves the Application as it is unless it can be replaced by a good one.
func (o *rollout) converge(ctx context.Context) (health.State, error) {
	due := !time.Now().Before(o.schedule.next)
	if o.schedule.failure != nil && !due {
		return *o.schedule.failure, nil
	}
	if due && o.release.Chart.Floating {
		revision, err := bridge.Resolve(ctx, o.release, o.options)
		if err != nil {
			message := "The version cannot be resolved: " + err.Error()
			return o.schedule.fail("ArtifactFailed", message, o.interval()), ctx.Err()
		}
		o.schedule.revision = revision
	}
	if due {
		o.schedule.next, o.schedule.failure = time.Now().Add(o.interval()), nil
	}
	var name string
	var err error
	if !o.isUpToDate() {
		if o.current, name, err = o.applications.findLive(ctx, o.key(), o.release.Chart); err != nil {
			return health.State{}, err
		}
	}
	switch {
	case o.current != nil && o.current.DeletionTimestamp != nil:
		return stateOf(o.current), nil
	case o.isUpToDate():
		if due {
			if err := o.applyRepository(ctx); err != nil {
				return o.refused(err)
			}
		}
		o.schedule.retries = 0
		if err := o.protectOnceSynced(ctx); err != nil {
			return health.State{}, err
		}
		return o.advance(ctx)
	case o.awaitsRunningSync():
		return health.State{Phase: health.PhaseWorking, Reason: "Progressing", Message: "The change waits for the sync that is running"}, nil
	case o.current == nil && name == "":
		const message = "Other Applications have every name that this one could get"
		return health.State{Phase: health.PhaseStalled, Reason: "NameCollision", Message: message}, nil
	}
	if waiting, err := o.unmetDependencies(ctx, o.helmRelease); err != nil || waiting != "" {
		return health.State{Phase: health.PhaseWaiting, Reason: reasonDependency, Message: waiting}, err
	}
	return o.renderAndApply(ctx, name)
}

func (o *rollout) isUpToDate() bool {
	if _, requested := o.request(); o.current == nil || requested || hasWrittenNewFields(o.current) || hasPassedDangers(o.current) {
		return false
	}
	notes := o.current.Annotations
	sameInputs := notes[inputsAnnotation] == o.inputs && notes[revisionAnnotation] == o.schedule.revision
	return sameInputs && notes[specAnnotation] == hash(o.current.Spec)
}

func (o *rollout) renderAndApply(ctx context.Context, name string) (health.State, error) {
	renders.Inc()
	o.release.Existing, o.release.Chart.NewFieldsWritten = o.current, hasWrittenNewFields(o.current)
	o.options.LookupObjects = o.lookupObjects()
	if err := bridge.Render(ctx, o.release, o.options); err != nil {
		return health.State{}, err
	}
	for _, f := range o.release.Findings {
		if f.Code == finding.RenderFailed {
			return o.schedule.fail("RenderFailed", f.Message, o.interval()), nil
		}
	}
	if o.release.Application == nil {
		return blockedState(o.release.Findings), nil
	}
	unprotected, err := o.protect(ctx)
	if err != nil {
		return health.State{}, err
	}
	o.release.Add(unprotected...)
	o.schedule.isProtected = false
	desired := o.release.Application
	desired.Name = name
	desired.Annotations[inputsAnnotation] = o.inputs
	if o.schedule.revision != "" {
		desired.Annotations[revisionAnnotation] = o.schedule.revision
	}
	if !finding.AllowAutomation(o.release.Findings) {
		desired.Annotations[heldAnnotation] = heldPrefix + strings.Join(holdingCodes(o.release.Findings), ", ")
	}
	if _, requested := o.request(); requested {
		desired.Annotations[argov1.AnnotationKeyRefresh] = string(argov1.RefreshTypeNormal)
	}
	// The render has proved the source and its credentials. Argo CD needs them as soon as it sees the Application.
	if err := o.applyRepository(ctx); err != nil {
		return o.refused(err)
	}
	applied, err := o.applications.apply(ctx, o.current, o.release)
	if err != nil {
		return o.refused(err)
	}
	o.current = applied
	o.announce(o.helmRelease, o.release.Findings)
	if err := o.applyRepository(ctx); err != nil { // now with its owner
		return o.refused(err)
	}
	return o.advance(ctx)
}

// refused puts a failed write into the conditions, unless it was only a race.
func (o *rollout) refused(err error) (health.State, error) {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		o.schedule.next = time.Time{}
		return health.State{}, err
	}
	return o.schedule.fail("ApplyFailed", "Writing to Argo CD's namespace fails: "+err.Error(), o.interval()), nil
}

func hash(parts ...any) string {
	digest := sha256.New()
	_ = json.NewEncoder(digest).Encode(parts) // API types always encode
	return fmt.Sprintf("%x", digest.Sum(nil)[:12])
}
