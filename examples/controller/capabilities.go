package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/discovery"
)

// capabilities are what Argo CD tells a chart about the cluster.
type capabilities struct {
	KubeVersion string
	APIVersions []string
}

type capabilityCache struct {
	discovery discovery.DiscoveryInterface

	mu      sync.Mutex
	known   capabilities
	expires time.Time
}

func (c *capabilityCache) get() (capabilities, error) {
	const maxAge = 30 * time.Second
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.expires) {
		return c.known, nil
	}
	version, err := c.discovery.ServerVersion()
	if err != nil {
		return capabilities{}, fmt.Errorf("asking for the cluster's version: %w", err)
	}
	_, lists, err := c.discovery.ServerGroupsAndResources()
	failed, isPartial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !isPartial {
		return capabilities{}, fmt.Errorf("asking for the cluster's APIs: %w", err)
	}
	var served []string
	// An extension server that is down must neither stop every release nor render it anew.
	for group := range failed {
		for _, name := range c.known.APIVersions {
			if name == group.String() || strings.HasPrefix(name, group.String()+"/") {
				served = append(served, name)
			}
		}
	}
	for _, list := range lists {
		served = append(served, list.GroupVersion)
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				served = append(served, list.GroupVersion+"/"+resource.Kind)
			}
		}
	}
	slices.Sort(served)
	c.known, c.expires = capabilities{KubeVersion: version.GitVersion, APIVersions: slices.Compact(served)}, time.Now().Add(maxAge)
	return c.known, nil
}
