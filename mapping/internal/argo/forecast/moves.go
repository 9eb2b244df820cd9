package forecast

import (
	"context"
	"slices"

	"github.com/argobridge/argobridge/internal/object/manifest"
)

// place is an object in one cluster.
type place struct {
	cluster string
	manifest.Key
}

// departure is an object that an Application gives up.
type departure struct {
	*item
	from *Application
}

// followMoves deals with the objects that leave one Application and come into another.
func (f *forest) followMoves(ctx context.Context) {
	departures := map[place]departure{}
	// secrets has those of the Applications that go, by the namespace that each deploys to.
	secrets := map[place][]*item{}
	for _, app := range f.all {
		for _, one := range app.left {
			departures[place{clusterOf(one.of), one.Key}] = departure{one, app}
			if where := (place{clusterOf(one.of), manifest.Key{Namespace: one.Namespace}}); len(one.passwords()) > 0 {
				secrets[where] = append(secrets[where], one)
			}
		}
	}
	for _, app := range f.all {
		if len(app.added) == 0 {
			continue
		}
		cluster := clusterOf(app.sync.After)
		if slices.ContainsFunc(app.added, func(one *item) bool { return departures[place{cluster, one.Key}].item != nil }) {
			app.sync.adopted = func(key manifest.Key) *item { return departures[place{cluster, key}].handOver(app) }
			f.forecast(ctx, app)
		}
		for _, one := range app.added {
			others := slices.Clone(secrets[place{cluster, manifest.Key{Namespace: one.Namespace}}])
			isOthers := func(old *item) bool {
				return old.of != app.sync.Before && departures[place{cluster, old.Key}].from.changeOf(old.Key) != ""
			}
			app.reportSuccessors(slices.DeleteFunc(others, func(old *item) bool { return !isOthers(old) }), []*item{one})
		}
	}
}

// handOver returns the live object if it is still there when another Application takes it.
func (d departure) handOver(to *Application) *item {
	if d.item == nil {
		return nil
	}
	i := slices.IndexFunc(d.from.Objects, func(o Object) bool { return o.key() == d.Key })
	switch {
	case i < 0:
	case d.from.Objects[i].Change == Deleted:
		d.from.Objects[i].Reason = "it moves to " + to.after.Name + ", but may be deleted first"
		return nil
	default:
		d.from.Objects = slices.Delete(d.from.Objects, i, i+1)
	}
	return d.item
}
