package cron

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func parse(t *testing.T, text string) *Schedule {
	t.Helper()
	s, err := Parse(text, "")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func moment(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestTicks(t *testing.T) {
	for _, c := range []struct{ why, schedule, after, want string }{
		{"the default zone", "30 2 * * *", "2027-01-01T12:00:00+09:00", "2027-01-02T02:30:00Z"},
		{"seconds come first", "*/20 5 * * * *", "2027-01-01T00:05:19.9Z", "2027-01-01T00:05:20Z 2027-01-01T00:05:40Z 2027-01-01T01:05:00Z"},
		{"either day will do", "0 0 13 * fri", "2027-01-07T00:00:00Z", "2027-01-08T00:00:00Z 2027-01-13T00:00:00Z"},
		{"7 is Sunday", "0 0 * * 7", "2027-01-01T00:00:00Z", "2027-01-03T00:00:00Z"},
		{"2100 is no leap year", "0 0 29 2 *", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
		{"from the epoch", "@every 7s", "1970-01-01T00:01:00Z", "1970-01-01T00:01:03Z 1970-01-01T00:01:10Z"},
		{"as pasted", "\ufeff cron_tz=\"Asia/Kolkata\"\t@Daily\r\n", "2027-01-01T00:00:00Z", "2027-01-02T00:00:00+05:30"},

		{"jumped over", "CRON_TZ=Europe/Berlin 15,45 2 * * *", "2027-03-28T00:00:00+01:00", "2027-03-28T03:00:00+02:00 2027-03-29T02:15:00+02:00"},
		{"comes twice", "CRON_TZ=Europe/Berlin 30 2 * * *", "2027-10-31T00:00:00+02:00", "2027-10-31T02:30:00+02:00 2027-11-01T02:30:00+01:00"},
		{"asked in the second pass", "CRON_TZ=Europe/Berlin 30 2 * * *", "2027-10-31T02:10:00+01:00", "2027-11-01T02:30:00+01:00"},
		{"a pace in spring", "CRON_TZ=Europe/Berlin 30 * * * *", "2027-03-28T01:00:00+01:00", "2027-03-28T01:30:00+01:00 2027-03-28T03:30:00+02:00"},
		{"a pace in autumn", "CRON_TZ=Europe/Berlin @hourly", "2027-10-31T01:30:00+02:00", "2027-10-31T02:00:00+02:00 2027-10-31T02:00:00+01:00 2027-10-31T03:00:00+01:00"},
		{"no midnight", "CRON_TZ=America/Sao_Paulo @daily", "2018-11-03T12:00:00-03:00", "2018-11-04T01:00:00-02:00 2018-11-05T00:00:00-02:00"},
		{"no such day", "CRON_TZ=Pacific/Apia 0 12 * * *", "2011-12-29T13:00:00-10:00", "2011-12-31T00:00:00+14:00 2011-12-31T12:00:00+14:00"},
		{"the end of a leap year, by rule", "CRON_TZ=Europe/Berlin 0 12 * * *", "2040-12-30T13:00:00+01:00", "2040-12-31T12:00:00+01:00 2041-01-01T12:00:00+01:00"},
	} {
		s, at := parse(t, c.schedule), moment(t, c.after)
		for want := range strings.FieldsSeq(c.want) {
			if at = s.Next(at); at.Format(time.RFC3339Nano) != want {
				t.Errorf("%s: %q gave %v, not %s", c.why, c.schedule, at, want)
			}
		}
	}
}

// naiveTicks watches the zone's clocks minute by minute, as a cron daemon does.
func naiveTicks(s *Schedule, from, to time.Time) (ticks []time.Time) {
	matches := func(reading time.Time) bool { return s.fields.Next(reading.Add(-time.Second)).Equal(reading) }
	highest := s.reading(from)
	for now := from.Add(time.Minute); !now.After(to); now = now.Add(time.Minute) {
		due := !s.fixed && matches(s.reading(now))
		for s.fixed && highest.Before(s.reading(now)) {
			highest = highest.Add(time.Minute)
			due = due || matches(highest)
		}
		if due {
			ticks = append(ticks, now)
		}
	}
	return ticks
}

func TestChangesOfTheClocksAgreeWithANaiveTwin(t *testing.T) {
	// Changes of an hour, half an hour and two hours, and at midnight.
	for _, zone := range []string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Antarctica/Troll", "America/Havana", "America/Santiago"} {
		for _, fields := range []string{"30 2 * * *", "0 0-3 * * *", "45 1,23 * * *", "@daily", "*/20 * * * *", "10 */2 * * *", "*/30 2 * * *"} {
			s := parse(t, "CRON_TZ="+zone+" "+fields)
			change := time.Date(2024, 1, 2, 0, 0, 0, 0, s.zone)
			for range 2 {
				_, change = change.ZoneBounds()
				from, to := change.Add(-26*time.Hour), change.Add(26*time.Hour)
				want := naiveTicks(s, from, to)
				for now := from; now.Before(want[len(want)-1]); now = now.Add(7*time.Minute + time.Second/2) {
					i := slices.IndexFunc(want, now.Before)
					if got := s.Next(now); !got.Equal(want[i]) {
						t.Fatalf("%s: after %v comes %v, not %v", s.text, now, got, want[i])
					}
					if i > 0 && !s.latest(from, now).Equal(want[i-1]) {
						t.Fatalf("%s: the latest at %v is %v, not %v", s.text, now, s.latest(from, now), want[i-1])
					}
				}
			}
		}
	}
}

func TestABadScheduleIsRefusedWithItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "five fields",
		"* * * *":                        "not 4",
		"0 0 0 * * * 2030":               "not 7",
		"60 * * * * *":                   `the second is "60"`,
		"61 * * * *":                     `the minute is "61"`,
		"*/0 * * * *":                    `the minute is "*/0"`,
		"*/90 * * * *":                   `the minute is "*/90"`,
		", * * * *":                      `the minute is ","`,
		"*-5 * * * *":                    `the minute is "*-5"`,
		"TZ=UTC TZ=UTC * * * * *":        `the second is "TZ=UTC"`,
		"0 24 * * *":                     `the hour is "24"`,
		"0 0 0 * *":                      `the day of the month is "0"`,
		"0 0 30 feb *":                   `the day of the month is "30", which never comes`,
		"0 0 * 13 *":                     `the month is "13"`,
		"0 0 * * someday":                `the day of the week is "someday"`,
		"@reboot":                        "there is no @reboot",
		"@daily 3":                       "nothing may follow",
		"@every 1500ms":                  "whole number of seconds",
		"@every 0s":                      "whole number of seconds",
		"@every 5":                       "whole number of seconds",
		"CRON_TZ=Mars/Olympus @daily":    `no time zone "Mars/Olympus"`,
		"CRON_TZ=Local @daily":           "may differ between members",
		"CRON_TZ= @daily":                "no time zone",
		strings.Repeat("1,", 1000) + "1": "longer than 1000 bytes",
	} {
		if _, err := Parse(text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"*/5 1-3 1,15 JAN-DEC 0-7", "CRON_TZ=Europe/Berlin 1 30 2 * * *", "@every 1h", "@weekly"} {
		f.Add(seed, uint32(1e9))
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		s, err := Parse(text, "")
		if err != nil {
			return
		}
		after := time.Unix(int64(seconds), 0)
		if next := s.Next(after); !next.After(after) || !s.latest(after, next).Equal(next) {
			t.Errorf("%q: after %v comes %v", text, after, next)
		}
	})
}
