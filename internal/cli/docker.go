package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// DockerConfig returns the named file or, given none, the user's own docker config if there is one.
func DockerConfig(name string) ([]byte, error) {
	if name != "" {
		return os.ReadFile(name)
	}
	dir := os.Getenv("DOCKER_CONFIG")
	if home, err := os.UserHomeDir(); dir == "" && err == nil {
		dir = filepath.Join(home, ".docker")
	}
	data, err := os.ReadFile(filepath.Join(dir, "config.json"))
	if dir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
