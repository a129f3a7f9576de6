package cron

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zone files

	crontab "github.com/netresearch/go-cron"
)

const (
	longestSchedule = 1000
	// horizon covers the longest wait for a 29 February.
	horizon = 9
	// mostCounted keeps a leap of the clock from costing more than a few milliseconds.
	mostCounted = 10_000
)

// parser joins the day of the month and the day of the week with "or", as a crontab does.
var parser = crontab.MustNewParser(crontab.Second | crontab.Minute | crontab.Hour | crontab.Dom | crontab.Month | crontab.Dow | crontab.DowOrDom).
	WithMaxSearchYears(horizon)

var fieldNames = [...]string{"second", "minute", "hour", "day of the month", "month", "day of the week"}

var shorthands = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// Schedule is a series of ticks, each on a whole second. It does not depend on
// the host's time zone or on when it was read, so all members agree on it.
type Schedule struct {
	text  string
	zone  *time.Location
	every int64 // seconds, or zero if there are fields
	// fields is asked only about clock readings, written as times in UTC. Given a
	// zone, the library would run a daily job twice on the night the clocks go back.
	fields crontab.Schedule
	// fixed is set if the fields name times of day, and do not set a pace.
	fixed bool
}

// Parse reads a schedule. Unless that names a time zone, it is in the given one, or
// in UTC if that is empty.
func Parse(text, zone string) (*Schedule, error) {
	if len(text) > longestSchedule {
		return nil, fmt.Errorf("the schedule is longer than %d bytes", longestSchedule)
	}
	words := strings.Fields(strings.TrimPrefix(text, "\ufeff"))
	s := &Schedule{text: strings.Join(words, " ")}
	if len(words) > 0 {
		if key, name, _ := strings.Cut(words[0], "="); strings.EqualFold(key, "CRON_TZ") || strings.EqualFold(key, "TZ") {
			zone, words = cmp.Or(strings.Trim(name, `"'`), words[0]), words[1:] // no name is an error
		}
	}
	if err := errors.Join(s.readZone(zone), s.readTicks(words)); err != nil {
		return nil, fmt.Errorf("bad schedule %q: %w", s.text, err)
	}
	return s, nil
}

func (s *Schedule) readZone(name string) (err error) {
	if name == "Local" || name == "localtime" {
		return errors.New("the local time zone may differ between members: name one, such as Europe/Berlin")
	}
	if s.zone, err = time.LoadLocation(name); err != nil {
		return fmt.Errorf("there is no time zone %q: write a name such as Europe/Berlin", name)
	}
	return nil
}

func (s *Schedule) readTicks(words []string) error {
	if len(words) == 0 || !strings.HasPrefix(words[0], "@") {
		return s.readFields(words)
	}
	name, rest := strings.ToLower(words[0]), strings.Join(words[1:], "")
	if name == "@every" {
		every, err := time.ParseDuration(strings.ToLower(rest))
		if err != nil || every <= 0 || every%time.Second != 0 {
			return errors.New("@every takes a whole number of seconds, written as 2s, 5m or 1h30m")
		}
		s.every = int64(every / time.Second)
		return nil
	}
	if shorthands[name] == "" {
		return fmt.Errorf("there is no %s: use @hourly, @daily, @weekly, @monthly, @yearly or @every", name)
	}
	if rest != "" {
		return fmt.Errorf("nothing may follow %s", name)
	}
	return s.readFields(strings.Fields(shorthands[name]))
}

func (s *Schedule) readFields(fields []string) (err error) {
	if len(fields) == len(fieldNames)-1 {
		fields = slices.Insert(fields, 0, "0")
	} else if len(fields) != len(fieldNames) {
		return fmt.Errorf("write five fields (minute, hour, day of the month, month, day of the week), or six with the second first, not %d", len(fields))
	}
	for i, field := range fields {
		if err := checkField(i, field); err != nil {
			return fmt.Errorf("the %s is %q: %w", fieldNames[i], field, err)
		}
	}
	if s.fields, err = parser.Parse(strings.Join(fields, " ")); err != nil {
		return err
	}
	if s.fields.Next(time.Unix(0, 0).UTC()).IsZero() {
		return fmt.Errorf("the day of the month is %q, which never comes in the month %q", fields[3], fields[4])
	}
	s.fixed = !strings.HasPrefix(fields[1], "*") && !strings.HasPrefix(fields[2], "*")
	return nil
}

// checkField parses one field among stars, as the library's errors name no field.
func checkField(place int, field string) error {
	alone := slices.Repeat([]string{"*"}, len(fieldNames))
	alone[place] = field
	_, err := parser.Parse(strings.Join(alone, " "))
	// The library lets an empty item pass, and takes "*-5" for "*".
	if err != nil || slices.Contains(strings.Split(field, ","), "") || strings.Contains(field, "*-") || strings.Contains(field, "?-") {
		values := [...]string{"0-59", "0-59", "0-23", "1-31", "1-12 or JAN-DEC", "0-7 or SUN-SAT"}[place]
		return fmt.Errorf("write *, values in %s, ranges such as 1-5, or steps such as */2 that are shorter than their range, with commas between", values)
	}
	return nil
}

// Next returns the first tick after a time, in the schedule's zone.
func (s *Schedule) Next(after time.Time) time.Time {
	if s.every > 0 {
		return time.Unix((after.Unix()/s.every+1)*s.every, 0).In(s.zone)
	}
	// Each round searches a period in which the zone's clocks are not changed.
	for within := after; ; {
		start, end := within.In(s.zone).ZoneBounds()
		if !end.IsZero() && !end.After(within) {
			end = within.Add(time.Hour) // package time ends a leap year one day early
		}
		offset := s.offset(within)
		from := after.Add(offset)
		if s.fixed && !start.IsZero() { // a time that comes twice has had its tick
			from = later(from, s.reading(start.Add(-time.Second)))
		}
		reading := s.fields.Next(from.UTC())
		if tick := reading.Add(-offset); end.IsZero() || tick.Before(end) {
			return tick.In(s.zone)
		}
		if s.fixed && reading.Before(s.reading(end)) { // the clocks jump over it
			return end.In(s.zone)
		}
		within, after = end, end.Add(-time.Second)
	}
}

// latest returns the last tick in a span of time, which must have one. The span
// includes its end and not its start.
func (s *Schedule) latest(start, end time.Time) time.Time {
	back := func(seconds int) time.Time { return time.Unix(end.Unix()-int64(seconds), 0) }
	return s.Next(back(sort.Search(int(end.Unix()-start.Unix()), func(seconds int) bool { return !s.Next(back(seconds)).After(end) })))
}

// count returns how many ticks there are from one up to another, or mostCounted.
func (s *Schedule) count(from, before time.Time) (ticks uint64) {
	for ; from.Before(before) && ticks < mostCounted; from = s.Next(from) {
		ticks++
	}
	return ticks
}

func (s *Schedule) offset(t time.Time) time.Duration {
	_, seconds := t.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// reading returns what the zone's clocks show at a time.
func (s *Schedule) reading(t time.Time) time.Time { return t.UTC().Add(s.offset(t)) }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
