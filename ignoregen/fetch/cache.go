package fetch

import (
	"container/list"
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"
	"time"
)

// forever is the age limit of content that its key pins.
const forever = 100 * 365 * 24 * time.Hour

type cacheKey [sha256.Size]byte

// keyOf covers the credentials too: one tenant's download must not answer another's request.
func keyOf(source Source, parts ...string) cacheKey {
	data, _ := json.Marshal([]any{source.Kind, source.PlainHTTP, source.Credentials, parts}) // plain data
	return sha256.Sum256(data)
}

// cache keeps the most recently used downloads up to a total size. It never keeps a failure.
type cache struct {
	mu       sync.Mutex
	entries  map[cacheKey]*entry
	byUse    list.List // of finished entries, the most recent first
	size     int64
	capacity int64
}

type entry struct {
	key     cacheKey
	ready   chan struct{}
	value   any
	err     error
	size    int64
	expires time.Time
	use     *list.Element // nil until it is ready
	// abandoned is set if the download failed because its caller gave up.
	abandoned bool
}

func newCache(capacity int64) *cache {
	return &cache{entries: map[cacheKey]*entry{}, capacity: capacity}
}

// cached returns the value under key, calling load for it unless someone has or is about to.
func cached[T any](ctx context.Context, c *cache, key cacheKey, maxAge time.Duration, load func() (T, int64, error)) (T, error) {
	for {
		e, isNew := c.claim(key)
		if isNew {
			e.value, e.size, e.err = load()
			e.abandoned = e.err != nil && ctx.Err() != nil
			c.finish(e, maxAge)
		}
		select {
		case <-ctx.Done():
			var none T
			return none, ctx.Err()
		case <-e.ready:
		}
		if isNew || !e.abandoned {
			value, _ := e.value.(T)
			return value, e.err
		}
	}
}

func (c *cache) claim(key cacheKey) (e *entry, isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries[key]; ok {
		if e.use == nil {
			return e, false
		}
		if time.Now().Before(e.expires) {
			c.byUse.MoveToFront(e.use)
			return e, false
		}
		c.remove(e)
	}
	e = &entry{key: key, ready: make(chan struct{})}
	c.entries[key] = e
	return e, true
}

func (c *cache) finish(e *entry, maxAge time.Duration) {
	const overhead = 256 // so that empty entries are bounded too
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(e.ready)
	if e.size += overhead; e.err != nil || e.size > c.capacity {
		delete(c.entries, e.key)
		return
	}
	e.expires, e.use = time.Now().Add(maxAge), c.byUse.PushFront(e)
	for c.size += e.size; c.size > c.capacity; {
		oldest, _ := c.byUse.Back().Value.(*entry)
		c.remove(oldest)
	}
}

func (c *cache) remove(e *entry) {
	c.byUse.Remove(e.use)
	delete(c.entries, e.key)
	c.size -= e.size
}
