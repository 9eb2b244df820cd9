package workers

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"
)

// Cache is the flag for the directory in which a command keeps charts and results between runs.
type Cache struct {
	dir  string
	flag *pflag.Flag
}

// Define adds the flag.
func (c *Cache) Define(flags *pflag.FlagSet) {
	flags.StringVar(&c.dir, "cache-dir", "",
		`directory that keeps charts and results between runs; "" keeps none (default: in your cache directory)`)
	c.flag = flags.Lookup("cache-dir")
}

// Dir returns the directory, or "" for none. Like workers, the default is only for a command that runs as its own process.
func (c *Cache) Dir(ctx context.Context) string {
	own, err := os.UserCacheDir()
	if c.flag.Changed || ctx.Value(commandKey{}) == nil || err != nil {
		return c.dir
	}
	return filepath.Join(own, "argobridge")
}
