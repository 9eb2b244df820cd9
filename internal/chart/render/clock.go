package render

import "time"

// later returns a time after t that differs from it in every part that a layout can print.
// It is more than a year ahead, so that an age in whole years differs too.
func later(t time.Time) time.Time {
	const monthsAhead = 18
	month := t.Month() + monthsAhead // time.Date carries the months over into the year.
	day := (t.Day()+12)%26 + 1       // Every month has this day, and the one after it.
	// The hour has to differ on a 12-hour clock too, and so has the half of the day.
	otherHalfOfDay := 12 * (1 - t.Hour()/12)
	hour := otherHalfOfDay + (t.Hour()+5)%12
	minute := (t.Minute() + 31) % 60
	second := (t.Second() + 31) % 60
	nanosecond := (t.Nanosecond() + 555_555_555) % 1e9
	next := time.Date(t.Year(), month, day, hour, minute, second, nanosecond, t.Location())
	if next.Weekday() == t.Weekday() {
		next = next.AddDate(0, 0, 1)
	}
	return next
}

// Now returns the variant's time, which stands still during a render.
func (s *steering) Now() time.Time {
	s.recordUse(Clock)
	if s.variant.Later && !s.opts.State.HasFixedClock {
		return later(s.now)
	}
	return s.now.Round(0) // This drops the monotonic reading, which would be printed.
}

// timeOf reads an argument of the date functions. They take anything they do
// not know, such as a string or a number from values.yaml, for the present.
func (s *steering) timeOf(date any) time.Time {
	switch date := date.(type) {
	case time.Time:
		return date
	case *time.Time:
		return *date
	case int:
		return time.Unix(int64(date), 0)
	case int32:
		return time.Unix(int64(date), 0)
	case int64:
		return time.Unix(date, 0)
	}
	return s.Now()
}

// DateInZone formats a date, for which it may take the variant's time.
func (s *steering) DateInZone(layout string, date any, zone string) (any, error) {
	return callReal("dateInZone", layout, s.timeOf(date), zone)
}

// Date is DateInZone for the local zone.
func (s *steering) Date(layout string, date any) (any, error) {
	return s.DateInZone(layout, date, "Local")
}

// HtmlDateInZone is DateInZone with a fixed layout.
//
//nolint:revive // It is named after the template function.
func (s *steering) HtmlDateInZone(date any, zone string) (any, error) {
	return s.DateInZone(time.DateOnly, date, zone)
}

// HtmlDate is Date with a fixed layout.
//
//nolint:revive // It is named after the template function.
func (s *steering) HtmlDate(date any) (any, error) {
	return s.Date(time.DateOnly, date)
}

// Ago returns how long before the variant's time the date is.
func (s *steering) Ago(date any) string {
	return s.Now().Sub(s.timeOf(date)).Round(time.Second).String()
}

// DurationRound rounds a duration, or the time from a date to the variant's time.
func (s *steering) DurationRound(duration any) (any, error) {
	switch since := duration.(type) {
	case time.Time:
		duration = int64(s.Now().Sub(since))
	case nil:
		duration = ""
	}
	return callReal("durationRound", duration)
}
