package plugin

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
)

// Argo CD starts a process for each render, and many at once. The first one of a commit walks the repository, and keeps each
// unit under a key of its own. That key has all that the walk has read of the cluster, so a change there is a miss, and
// only someone who can read those Secrets can decrypt what was made from them.

// receipt says what the last walk of a commit has read.
type receipt struct {
	Questions []question
	Expires   time.Time
}

// unitOf returns an error if the walk from the entry does not reach the object.
func (r *request) unitOf(ctx context.Context, object finding.Object) (*unit, error) {
	if r.cache != nil && r.own.ID != "" {
		if u := r.cached(ctx, object); u != nil {
			return u, nil
		}
		// Without the lock the renders only take longer.
		lock := flock.New(filepath.Join(r.opts.CacheDir, "plugin.lock"))
		if os.MkdirAll(r.opts.CacheDir, 0o700) == nil {
			_, _ = lock.TryLockContext(ctx, 20*time.Millisecond)
		}
		defer lock.Close() //nolint:errcheck // The lock ends with the process anyway.
		if u := r.cached(ctx, object); u != nil {
			return u, nil
		}
	}

	w := r.newWalk()
	t, err := w.run(ctx)
	if err != nil {
		return nil, err
	}
	if r.own.ID != "" {
		w.keep(t)
	}
	return t.unitOf(object)
}

func (t *Tree) unitOf(object finding.Object) (*unit, error) {
	if u := t.byObject[object]; u != nil {
		return u, nil
	}
	cause := ""
	if finding.Has(t.set.Findings, finding.BuildFailed) {
		cause = ". That may be because a Kustomization above it fails; see the parent"
	}
	return nil, refuse("the walk from the entry does not reach %s%s", object, cause)
}

func (r *request) keyOfWalk() string {
	source := r.application.Spec.Source
	elsewhere := []string{source.RepoURL, source.TargetRevision, r.revision.ID}
	if !r.pointsElsewhere() {
		elsewhere = nil
	}
	return digestOf(charts.ProgramIdentity(), r.config, r.cluster.config.Host, r.own.ID, elsewhere)
}

func keyOfUnit(walk string, last receipt, answers []string, object finding.Object) []byte {
	return []byte(digestOf(walk, last.Expires, answers, object))
}

// cached returns nil unless a walk has kept the unit, and the cluster still says what it said then.
func (r *request) cached(ctx context.Context, object finding.Object) (u *unit) {
	var last receipt
	key := r.keyOfWalk()
	if content, _ := r.cache.Get([]byte(key)); json.Unmarshal(content, &last) != nil || time.Now().After(last.Expires) {
		return nil
	}
	answers := make([]string, len(last.Questions))
	for i, q := range last.Questions {
		var err error
		if _, answers[i], err = r.cluster.ask(ctx, q); err != nil {
			return nil
		}
	}
	if content, _ := r.cache.Get(keyOfUnit(key, last, answers, object)); json.Unmarshal(content, &u) != nil {
		return nil
	}
	return u
}

func (w *walk) keep(t *Tree) {
	if w.cache == nil {
		return
	}
	key, last := w.keyOfWalk(), receipt{Expires: time.Now().Add(w.lifetime).Round(time.Millisecond).UTC()}
	answers := []string{}
	for q, answer := range w.seen {
		last.Questions, answers = append(last.Questions, q), append(answers, answer)
	}
	for _, u := range t.units {
		kept := *u
		kept.Children = nil
		for _, child := range u.Children {
			outline := *child
			outline.Applied, outline.Children = nil, nil
			kept.Children = append(kept.Children, &outline)
		}
		w.cache.Put(keyOfUnit(key, last, answers, u.Object), []byte(jsontree.Canonical(kept)))
	}
	w.cache.Put([]byte(key), []byte(jsontree.Canonical(last)))
}
