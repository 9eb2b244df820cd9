package fetch

import (
	"container/list"
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"
	"time"
)

// forever is the age limit of content that cannot change, because its key has its digest or commit.
const forever = 100 * 365 * 24 * time.Hour

type cacheKey [sha256.Size]byte

// keyOf returns the key for what the parts name. It covers the credentials
// too, because one tenant's download must not answer another's request.
func keyOf(source Source, parts ...string) cacheKey {
	// Encoding cannot fail for such plain data.
	data, _ := json.Marshal([]any{source.Kind, source.PlainHTTP, source.Anonymous, source.Credentials, parts})
	return sha256.Sum256(data)
}

// cache keeps the most recently used downloads up to a total size. It never keeps a failure.
type cache struct {
	mu      sync.Mutex
	entries map[cacheKey]*entry
	// byLastUse has the finished entries, the most recently used first.
	byLastUse list.List
	size      int64
	capacity  int64
}

// entry is a download that is running or has finished.
type entry struct {
	key cacheKey
	// ready is closed once the fields below are set.
	ready chan struct{}
	value any
	err   error
	size  int64
	// abandoned is set if the download failed because its caller gave up.
	abandoned bool
	expires   time.Time
	// position is the entry's place in byLastUse. It is nil while the download is running.
	position *list.Element
}

func newCache(capacity int64) *cache {
	return &cache{entries: map[cacheKey]*entry{}, capacity: capacity}
}

// loadFunc downloads a value, and says roughly how many bytes it takes in memory.
type loadFunc[T any] func() (value T, size int64, err error)

// cached returns the value under key. It calls load only if nobody else has the value or is loading it.
func cached[T any](ctx context.Context, c *cache, key cacheKey, maxAge time.Duration, load loadFunc[T]) (T, error) {
	for {
		e, mustLoad := c.claim(key)
		if mustLoad {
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
		if e.abandoned && !mustLoad {
			continue // Another caller gave up, which is no reason for this one to fail.
		}
		value, _ := e.value.(T)
		return value, e.err
	}
}

// claim returns the entry for key. If it had to make a new one, the caller must load it and call finish.
func (c *cache) claim(key cacheKey) (e *entry, mustLoad bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if existing, ok := c.entries[key]; ok {
		isLoading := existing.position == nil
		if isLoading {
			return existing, false
		}
		if time.Now().Before(existing.expires) {
			c.byLastUse.MoveToFront(existing.position)
			return existing, false
		}
		c.remove(existing)
	}
	e = &entry{key: key, ready: make(chan struct{})}
	c.entries[key] = e
	return e, true
}

// finish wakes those who wait for a loaded entry, and keeps it if it is good and fits.
func (c *cache) finish(e *entry, maxAge time.Duration) {
	const overhead = 256 // With this, the number of empty entries is bounded too.
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(e.ready)
	e.size += overhead
	if e.err != nil || e.size > c.capacity {
		delete(c.entries, e.key)
		return
	}
	e.expires = time.Now().Add(maxAge)
	e.position = c.byLastUse.PushFront(e)
	c.size += e.size
	for c.size > c.capacity {
		oldest, _ := c.byLastUse.Back().Value.(*entry)
		c.remove(oldest)
	}
}

// expireWithin shortens the life of an entry that has turned out not to be pinned by its key.
func (c *cache) expireWithin(key cacheKey, maxAge time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries[key]; ok && time.Until(e.expires) > maxAge {
		e.expires = time.Now().Add(maxAge)
	}
}

func (c *cache) remove(e *entry) {
	c.byLastUse.Remove(e.position)
	delete(c.entries, e.key)
	c.size -= e.size
}
