package render

import "time"

// later returns a time after t that differs from it in every part that a layout can print.
func later(t time.Time) time.Time {
	hour := (t.Hour()%12+5)%12 + 12*(1-t.Hour()/12) // the other half of the day, and another hour of it
	next := time.Date(t.Year()+1, (t.Month()+5)%12+1, (t.Day()+12)%26+1, hour,
		(t.Minute()+31)%60, (t.Second()+31)%60, (t.Nanosecond()+555_555_555)%1e9, t.Location())
	if next.Weekday() == t.Weekday() {
		next = next.AddDate(0, 0, 1)
	}
	return next
}

func (s *steering) Now() time.Time {
	s.note(Clock)
	if s.variant.Later {
		return later(s.now)
	}
	return s.now.Round(0)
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

func (s *steering) DateInZone(layout string, date any, zone string) (any, error) {
	return callReal("dateInZone", layout, s.timeOf(date), zone)
}

func (s *steering) Date(layout string, date any) (any, error) {
	return s.DateInZone(layout, date, "Local")
}

func (s *steering) HtmlDateInZone(date any, zone string) (any, error) { //nolint:revive // named after the template function
	return s.DateInZone(time.DateOnly, date, zone)
}

func (s *steering) HtmlDate(date any) (any, error) { //nolint:revive // named after the template function
	return s.Date(time.DateOnly, date)
}

func (s *steering) Ago(date any) string {
	return s.Now().Sub(s.timeOf(date)).Round(time.Second).String()
}

func (s *steering) DurationRound(duration any) (any, error) {
	switch since := duration.(type) {
	case time.Time:
		duration = int64(s.Now().Sub(since))
	case nil:
		duration = ""
	}
	return callReal("durationRound", duration)
}
