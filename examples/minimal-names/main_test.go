package main

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestPrintsValidNames(t *testing.T) {
	var out strings.Builder
	printNames(&out, []string{"web-shop", "2048"})
	testkit.Equal(t, "output", "Application web-shop, service web_shop\nApplication 2048, service id_2048\n", out.String())
}
