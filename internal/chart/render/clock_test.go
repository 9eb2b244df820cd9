package render

import (
	"strings"
	"testing"
	"time"
)

func TestLaterChangesEveryPartOfTheTime(t *testing.T) {
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for now := start; now.Year() < 2031; now = now.Add(97*time.Minute + 7*time.Second) {
		for layout := range strings.FieldsSeq("2006 01 02 002 Mon 15 03 PM 04 05 .000") {
			next := later(now)
			if next.Before(now.AddDate(1, 0, 0)) {
				t.Fatalf("%v is less than a year after %v", next, now)
			}
			if !next.After(now) || next.Format(layout) == now.Format(layout) {
				t.Fatalf("%s and %s agree on %s", now, next, layout)
			}
		}
	}
}
