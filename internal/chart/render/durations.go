package render

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// This file has the functions for durations that came with Helm 4.3. All but the first give zero for what is no duration.

// MustToDuration takes a duration, its string, or a number of seconds.
func (*steering) MustToDuration(value any) (time.Duration, error) {
	text := strings.TrimSpace(fmt.Sprint(value))
	if duration, err := time.ParseDuration(text); err == nil {
		return duration, nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	nanoseconds := math.Trunc(seconds * float64(time.Second))
	if err != nil || math.IsNaN(seconds) || math.Abs(nanoseconds) >= math.MaxInt64 {
		return 0, errors.New("the value is no duration")
	}
	return time.Duration(nanoseconds), nil
}

func (s *steering) duration(value any) time.Duration {
	duration, _ := s.MustToDuration(value)
	return duration
}

func (s *steering) DurationNanoseconds(value any) int64  { return s.duration(value).Nanoseconds() }
func (s *steering) DurationMicroseconds(value any) int64 { return s.duration(value).Microseconds() }
func (s *steering) DurationMilliseconds(value any) int64 { return s.duration(value).Milliseconds() }
func (s *steering) DurationSeconds(value any) float64    { return s.duration(value).Seconds() }
func (s *steering) DurationMinutes(value any) float64    { return s.duration(value).Minutes() }
func (s *steering) DurationHours(value any) float64      { return s.duration(value).Hours() }
func (s *steering) DurationDays(value any) float64       { return s.DurationHours(value) / 24 }
func (s *steering) DurationWeeks(value any) float64      { return s.DurationDays(value) / 7 }

func (s *steering) DurationRoundTo(value, unit any) time.Duration {
	return s.duration(value).Round(s.duration(unit))
}

func (s *steering) DurationTruncateTo(value, unit any) time.Duration {
	return s.duration(value).Truncate(s.duration(unit))
}
