package render

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/internal/worker"
)

// maxNesting bounds the depth of a value that a template copies.
const maxNesting = 200

// ErrLimit is wrapped by the error for a chart that goes past a limit.
var ErrLimit = worker.ErrLimit

// Limits are those of ignoregen.Limits, which documents them.
type Limits struct {
	// Time is for all the renders of a chart together, so package job sees to it.
	Time           time.Duration
	Memory, Output int64
	Length         int
}

// WithDefaults returns the limits with a default for each that is not positive.
func (l Limits) WithDefaults() Limits {
	l.Time, l.Memory = l.OfProcess().Time, l.OfProcess().Memory
	l.Output = cmp.Or(max(l.Output, 0), 100<<20)
	l.Length = cmp.Or(max(l.Length, 0), 5_000_000)
	return l
}

// OfProcess returns those of the limits that a worker sees to.
func (l Limits) OfProcess() worker.Limits {
	return worker.Limits{Time: l.Time, Memory: l.Memory}.WithDefaults()
}

// checkCount ends the render, and returns ErrLimit, unless a template may make a list or a string of that size.
func (s *steering) checkCount(count float64) error {
	if limit := s.opts.Limits.Length; math.Abs(count) > float64(limit) {
		s.abort(fmt.Errorf("%w: it asks for a list or a string of more than %d elements", ErrLimit, limit))
		return ErrLimit
	}
	return nil
}

// isTooDeep finds a map that holds itself, which would overflow the stack of whatever follows it.
func isTooDeep(value any, depth int) bool {
	var children iter.Seq[any]
	switch value := value.(type) {
	case map[string]any:
		children = maps.Values(value)
	case chartutil.Values:
		children = maps.Values(value)
	case []any:
		children = slices.Values(value)
	default:
		return false
	}
	for child := range children {
		if depth >= maxNesting || isTooDeep(child, depth+1) {
			return true
		}
	}
	return false
}

// limitCount returns count if it is within the limit. If not, it ends the render and returns 0.
func (s *steering) limitCount(count int) int {
	if err := s.checkCount(float64(count)); err != nil {
		return 0
	}
	return count
}

// Until is the real function, within the limit.
func (s *steering) Until(count int) (any, error) { return callReal("until", s.limitCount(count)) }

// UntilStep is the real function, within the limit.
func (s *steering) UntilStep(start, stop, step int) (any, error) {
	stride := math.Abs(float64(step))
	length := (float64(stop) - float64(start)) / max(stride, 1)
	if err := s.checkCount(length); err != nil {
		return nil, err
	}
	// Near the largest int, the real function's counter wraps around and the list never ends.
	// Scaled like this, a bound or a step passes the limit well before it gets there.
	scale := 5e17 / float64(s.opts.Limits.Length)
	if err := s.checkCount(max(math.Abs(float64(stop)), stride) / scale); err != nil {
		return nil, err
	}
	return callReal("untilStep", start, stop, step)
}

// Seq is the real function, within the limit.
func (s *steering) Seq(bounds ...int) (any, error) {
	args := make([]any, len(bounds))
	for i, bound := range bounds {
		args[i] = s.limitCount(bound)
	}
	return callReal("seq", args...)
}

// Repeat is the real function, within the limit.
func (s *steering) Repeat(count int, text string) string {
	if err := s.checkCount(float64(count) * float64(len(text))); err != nil {
		return ""
	}
	return strings.Repeat(text, count)
}

// Indent is the real function, within the limit.
func (s *steering) Indent(spaces int, text string) (any, error) {
	return callReal("indent", s.limitWidth(spaces, text), text)
}

// Nindent is the real function, within the limit.
func (s *steering) Nindent(spaces int, text string) (any, error) {
	return callReal("nindent", s.limitWidth(spaces, text), text)
}

func (s *steering) limitWidth(spaces int, text string) int {
	lines := strings.Count(text, "\n") + 1
	if err := s.checkCount(float64(spaces) * float64(lines)); err != nil {
		return 0
	}
	return spaces
}

// DeepCopy is Helm's function, which would overflow the stack on a map that holds itself.
func (s *steering) DeepCopy(value any) (any, error) {
	if isTooDeep(value, 0) {
		s.abort(fmt.Errorf("%w: it copies a map that is nested more than %d deep, or holds itself", ErrLimit, maxNesting))
		return nil, ErrLimit
	}
	if value == nil {
		return nil, errors.New("deepCopy of nothing") // Helm's function fails for nil too.
	}
	return callReal("mustDeepCopy", value)
}
