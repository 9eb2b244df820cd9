package controller

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argobridge/argobridge/mapping/live"
)

// capabilities are what Argo CD tells a chart about the cluster. Their hash is stored, so the fields must not change.
type capabilities struct {
	KubeVersion string
	APIVersions []string
}

type capabilityCache struct {
	ask func(context.Context) (live.Capabilities, error)

	mu      sync.Mutex
	known   capabilities
	expires time.Time
}

func (c *capabilityCache) get(ctx context.Context) (capabilities, error) {
	const maxAge = 30 * time.Second
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.expires) {
		return c.known, nil
	}
	found, err := c.ask(ctx)
	if err != nil {
		return capabilities{}, err
	}
	// An extension server that is down must neither stop every release nor render it anew.
	for _, name := range c.known.APIVersions {
		isIn := func(group string) bool { return strings.HasPrefix(name+"/", group+"/") }
		if slices.ContainsFunc(found.Unavailable, isIn) {
			found.APIVersions = append(found.APIVersions, name)
		}
	}
	slices.Sort(found.APIVersions)
	c.known = capabilities{KubeVersion: found.KubeVersion, APIVersions: slices.Compact(found.APIVersions)}
	c.expires = time.Now().Add(maxAge)
	return c.known, nil
}
