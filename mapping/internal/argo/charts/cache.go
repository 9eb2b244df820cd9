package charts

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/worker"
)

// A result is kept under a key that has the program, the options, the request and the chart's fingerprint.
// Getting the fingerprint alone costs a second fetch if the result is not there after all. So an empty entry
// under the key without the fingerprint says whether it is worth asking.

// entry is a result in the cache.
type entry struct {
	Result *job.Result
	// Unanswered are the lookups that found nothing. The result holds only while they still find nothing.
	Unanswered []render.Query
}

// FetchAndRun is [Renderer.Fetch] and then [Renderer.Run], through the cache. The chart may have only its metadata.
func (r *Renderer) FetchAndRun(ctx context.Context, request Request, work Work) (*fetch.Result, *job.Result, error) {
	key := r.keyOf(request, work)
	if fetched, result := r.fromCache(ctx, key, request, work); result != nil {
		return fetched, result, nil
	}
	fetched, err := r.Fetch(ctx, request)
	if err != nil {
		return nil, nil, fetchError{err}
	}
	var seen outsideInputs
	result, err := r.Run(ctx, request, fetched, seen.watch(work))
	if err != nil {
		return nil, nil, err
	}
	if key != nil && !seen.hasContent {
		if content, err := worker.Marshal(entry{Result: result, Unanswered: seen.unanswered}); err == nil {
			r.cache.Put(withFingerprint(key, fetched), content)
			r.cache.Put(key, nil)
		}
	}
	return fetched, result, nil
}

// RenderAlike reports whether two requests are sure to give the same objects.
func (r *Renderer) RenderAlike(ctx context.Context, a, b Request) bool {
	var keys [2][]byte
	for i, request := range []Request{a, b} {
		request.Source.MetadataOnly = true
		fetched, fetchErr := r.Fetch(ctx, request)
		key, err := worker.Key(request)
		if fetchErr != nil || err != nil {
			return false
		}
		keys[i] = withFingerprint(key, fetched)
	}
	return slices.Equal(keys[0], keys[1])
}

func withFingerprint(key []byte, fetched *fetch.Result) []byte {
	return slices.Concat(key, []byte(fetched.Fingerprint))
}

// keyOf returns nil for work whose result is not to be kept.
func (r *Renderer) keyOf(request Request, work Work) []byte {
	if r.cache == nil || request.Confidential || request.PostRender != nil || work.Tasks&job.RenderPlainly != 0 {
		return nil
	}
	source := request.Source
	key, err := worker.Key([]any{ProgramIdentity(), r.Limits, source.Kind, source.Chart, source.Version, request, work, work.Lookup != nil})
	if err != nil {
		return nil
	}
	return key
}

func (r *Renderer) fromCache(ctx context.Context, key []byte, request Request, work Work) (*fetch.Result, *job.Result) {
	if _, isKnown := r.cache.Get(key); key == nil || !isKnown {
		return nil, nil
	}
	request.Source.MetadataOnly = true
	fetched, err := r.Fetch(ctx, request)
	if err != nil {
		return nil, nil
	}
	var kept entry
	content, found := r.cache.Get(withFingerprint(key, fetched))
	if !found || worker.Unmarshal(content, &kept) != nil {
		return nil, nil
	}
	for _, query := range kept.Unanswered {
		if objects, err := work.Lookup(ctx, query); objects != nil || err != nil {
			return nil, nil
		}
	}
	return fetched, kept.Result
}

// outsideInputs notes what a job has asked its host for, since no key has that.
type outsideInputs struct {
	unanswered []render.Query
	// hasContent is set once the job was given an object, which may be a Secret, or an earlier chart.
	hasContent bool
}

// watch returns the work with functions that take notes. A job calls them one at a time.
func (o *outsideInputs) watch(work Work) Work {
	watched := work
	if work.Lookup != nil {
		watched.Lookup = func(ctx context.Context, query render.Query) ([]map[string]any, error) {
			objects, err := work.Lookup(ctx, query)
			o.unanswered = append(o.unanswered, query)
			o.hasContent = o.hasContent || objects != nil || err != nil
			return objects, err
		}
	}
	if work.Deployed != nil {
		watched.Deployed = func(ctx context.Context) (Request, *fetch.Result) {
			o.hasContent = true
			return work.Deployed(ctx)
		}
	}
	return watched
}

// ProgramIdentity changes with the code that renders. For a build that no version or commit
// describes, it is the executable's size and time. Should those be unknown, it fits this process alone.
var ProgramIdentity = sync.OnceValue(func() string {
	info, _ := debug.ReadBuildInfo()
	if info != nil && isReproducible(info) {
		return info.String()
	}
	name, _ := os.Executable() // Stat fails for an empty name.
	file, err := os.Stat(name)
	if err != nil {
		return rand.Text()
	}
	return fmt.Sprint(name, file.Size(), file.ModTime().UnixNano())
})

func isReproducible(info *debug.BuildInfo) bool {
	isCleanCommit := slices.Contains(info.Settings, debug.BuildSetting{Key: "vcs.modified", Value: "false"})
	isReplaced := func(module *debug.Module) bool { return module.Replace != nil || module.Sum == "" }
	return (info.Main.Sum != "" || isCleanCommit) && !slices.ContainsFunc(info.Deps, isReplaced)
}
