package forecast

import (
	"context"
	"slices"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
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
	for _, app := range f.all {
		for _, one := range app.left {
			departures[place{clusterOf(one.of), one.Key}] = departure{one, app}
		}
	}
	for _, app := range f.all {
		from := func(key manifest.Key) departure { return departures[place{clusterOf(app.sync.After), key}] }
		if slices.ContainsFunc(app.added, func(one *item) bool { return from(one.Key).item != nil }) {
			app.sync.adopted = func(key manifest.Key) *item { return from(key).handOver(app) }
			f.forecast(ctx, app)
		}
	}
	f.reportPasswordsOfRenamed()
	f.reportPasswordsOfMoved()
}

// reportPasswordsOfMoved finds the passwords that go with an Application, which another parent or set then makes anew.
func (f *forest) reportPasswordsOfMoved() {
	for _, app := range f.all {
		if app.Later != nil || f.later[app.Earlier] == nil {
			continue
		}
		for _, old := range passwordsIn(app.left...) {
			if app.changeOf(old.Key) == Deleted {
				app.Findings.Add(finding.NewPassword, app.severity(), old.place(old.field.Field),
					"This value is generated anew if the Application is deleted before it has moved. Whatever has stored the old one, "+
						"such as a database, will refuse it. First deploy the Application without its finalizer, "+
						"or its set with preserveResourcesOnDeletion: true.")
			}
		}
	}
}

// reportPasswordsOfRenamed finds the passwords that one Application gives up, and another makes anew in that namespace.
func (f *forest) reportPasswordsOfRenamed() {
	namespaceOf := func(p password) place { return place{clusterOf(p.of), manifest.Key{Namespace: p.Namespace}} }
	going := map[place][]password{}
	for _, app := range f.all {
		for _, old := range passwordsIn(app.left...) {
			if app.changeOf(old.Key) != "" {
				going[namespaceOf(old)] = append(going[namespaceOf(old)], old)
			}
		}
	}
	for _, app := range f.all {
		for _, next := range passwordsIn(app.added...) {
			app.reportSuccessors(going[namespaceOf(next)], []password{next}, func(old, next password) bool {
				return old.of != app.sync.Before && old.field.Path == next.field.Path && old.Template == next.Template
			})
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
