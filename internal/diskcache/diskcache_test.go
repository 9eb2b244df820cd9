package diskcache_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/argobridge/argobridge/internal/diskcache"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func filesIn(dir string) []string { return testkit.Must(filepath.Glob(filepath.Join(dir, "c", "*"))) }

func TestAnEntryShowsNothingAndIsAbsentOnceDamaged(t *testing.T) {
	dir := t.TempDir()
	cache := diskcache.New(dir, "c", 1<<20)
	cache.Put([]byte("key"), []byte("hunter2"))
	got, _ := cache.Get([]byte("key"))
	testkit.Equal(t, "the content", "hunter2", string(got))
	_, found := cache.Get([]byte("another"))
	testkit.Equal(t, "found under another key", false, found)

	file := filesIn(dir)[0]
	stored := testkit.Must(os.ReadFile(file))
	testkit.Equal(t, "readable on disk", false, bytes.Contains(stored, []byte("hunter2")))
	testkit.Check(os.WriteFile(file, stored[:len(stored)-1], 0o600))
	_, found = cache.Get([]byte("key"))
	testkit.Equal(t, "found when cut short", false, found)
}

func TestTheFolderStaysWithinItsCapacity(t *testing.T) {
	const capacity = 100_000
	dir := testkit.Folder(t, map[string]string{"c/notes.txt": "mine"})
	cache := diskcache.New(dir, "c", capacity)
	for i := range 200 {
		cache.Put(fmt.Append(nil, i), make([]byte, 3000))
		var total int64
		for _, file := range filesIn(dir) {
			total += testkit.Must(os.Stat(file)).Size()
		}
		if total > capacity {
			t.Fatalf("after %d entries the directory holds %d bytes", i+1, total)
		}
	}
	_, found := cache.Get([]byte("199"))
	testkit.Equal(t, "the newest is kept", true, found)
	testkit.Equal(t, "a foreign file", "mine", string(testkit.Must(os.ReadFile(filepath.Join(dir, "c/notes.txt")))))
}

func TestCachesThatShareAFolderNeverSeeHalfAnEntry(t *testing.T) {
	dir := t.TempDir()
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			cache := diskcache.New(dir, "c", 200_000)
			for i := range 100 {
				key := []byte{byte(i % 20)}
				want := bytes.Repeat(key, 20_000)
				cache.Put(key, want)
				if got, found := cache.Get(key); found && !bytes.Equal(want, got) {
					t.Errorf("entry %d has other content", key)
				}
			}
		})
	}
	all.Wait()
}
