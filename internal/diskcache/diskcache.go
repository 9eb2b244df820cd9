// Package diskcache keeps results in a directory, up to a total size.
//
// An entry is stored under a key that describes all that went into it. The file's name is
// one hash of that key, and its content is encrypted with another. So the directory shows nothing,
// not even a value that a chart has put into a Secret, to someone who lacks the inputs.
//
// Any number of processes may share a directory. Entries are written atomically, and one that is
// damaged, or that another process has just removed, counts as absent.
package diskcache

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/argobridge/argobridge/internal/folder"
)

// DefaultBytes is how much one cache holds.
const DefaultBytes = 512 << 20

// Cache is safe for concurrent use. A nil Cache keeps nothing.
type Cache struct {
	dir      string
	capacity int64

	mu sync.Mutex
	// room is how much may be written before the directory is looked at again.
	room int64
}

// New returns the cache of that name within a directory, or nil if dir is empty. It touches no file yet.
func New(dir, name string, capacity int64) *Cache {
	if dir == "" {
		return nil
	}
	return &Cache{dir: filepath.Join(dir, name), capacity: capacity}
}

// Get returns what was put under the key.
func (c *Cache) Get(key []byte) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	name, sealer, err := derive(key)
	if err != nil {
		return nil, false
	}
	file := filepath.Join(c.dir, name)
	sealed, err := os.ReadFile(file)
	if err != nil {
		return nil, false
	}
	content, err := sealer.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, false
	}
	_ = os.Chtimes(file, time.Time{}, time.Now()) // Without this the entry only goes sooner.
	return content, true
}

// Put keeps content if it can. A full or read-only disk costs only time, so it is no error.
func (c *Cache) Put(key, content []byte) {
	if c == nil || int64(len(content)) > c.capacity/8 {
		return
	}
	name, sealer, err := derive(key)
	if err != nil || os.MkdirAll(c.dir, 0o700) != nil {
		return
	}
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return
	}
	defer root.Close()
	sealed := sealer.Seal(nil, nil, content, nil) //nolint:gosec // This cipher draws its own nonce.
	if folder.ReplaceCached(root, name, sealed, 0o600) != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.room -= int64(len(sealed)); c.room < 0 {
		c.room = c.trim(root)
	}
}

// derive returns the name of a key's file, and the cipher for its content.
func derive(key []byte) (string, cipher.AEAD, error) {
	const half = 32
	material, err := hkdf.Key(sha256.New, key, nil, "argobridge cache", 2*half)
	if err != nil {
		return "", nil, err
	}
	block, err := aes.NewCipher(material[:half])
	if err != nil {
		return "", nil, err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return hex.EncodeToString(material[half:]), sealer, err
}

// ownFile matches an entry, and what a killed process has left of one. Nothing else is ever removed.
var ownFile = regexp.MustCompile(`^(?:[0-9a-f]{64}|\.[A-Z2-7]{26}\.tmp)$`)

// trim removes the entries that were used longest ago. It leaves an eighth of the capacity free, and returns that.
func (c *Cache) trim(root *os.Root) int64 {
	room := c.capacity / 8
	entries, _ := fs.ReadDir(root.FS(), ".") // What could be listed is still trimmed.
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && ownFile.MatchString(entry.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		if total += file.Size(); total > c.capacity-room {
			_ = root.Remove(file.Name()) // Another process may have been quicker.
		}
	}
	return room
}
