package parallel_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/parallel"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestMap(t *testing.T) {
	texts := slices.Repeat([]string{"1", "2", "3"}, 1000)
	numbers := testkit.Must(parallel.Map(t.Context(), texts, strconv.Atoi))
	testkit.Equal(t, "results", slices.Repeat([]int{1, 2, 3}, 1000), numbers)
	testkit.Equal(t, "no items", []int{}, testkit.Must(parallel.Map(t.Context(), nil, strconv.Atoi)))

	texts[700], texts[701] = "first", "second"
	_, err := parallel.Map(t.Context(), texts, strconv.Atoi)
	if err == nil || !strings.Contains(err.Error(), "first") {
		t.Errorf("got %v, want the first failure", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := parallel.Map(ctx, texts, strconv.Atoi); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}
