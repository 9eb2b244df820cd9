package jsontree

import (
	"strconv"
	"strings"
)

var (
	escaper   = strings.NewReplacer("~", "~0", "/", "~1")
	unescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

// Child returns the JSON pointer to key under parent.
func Child(parent, key string) string {
	return parent + "/" + escaper.Replace(key)
}

// Index returns the JSON pointer to element i of the list at parent.
func Index(parent string, i int) string {
	return parent + "/" + strconv.Itoa(i)
}

// Split returns the keys that a JSON pointer is made of.
func Split(pointer string) []string {
	keys := strings.Split(pointer, "/")[1:]
	for i, key := range keys {
		keys[i] = unescaper.Replace(key)
	}
	return keys
}

// Within reports whether pointer is root or lies under it.
func Within(pointer, root string) bool {
	rest, ok := strings.CutPrefix(pointer, root)
	return ok && (rest == "" || rest[0] == '/')
}
