package demo

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hustings/hustings/internal/daemon/demo/local"
)

const (
	indent   = "   "
	barWidth = 36
)

// judge draws the tenures, and returns an error unless every election in the
// events is among them and they kept both promises.
func judge(out io.Writer, events []local.Event, tenures []local.Tenure) error {
	for _, event := range events {
		recorded := func(t local.Tenure) bool { return t.Member == event.Member && t.Token == event.Token }
		if event.Elected() && !slices.ContainsFunc(tenures, recorded) {
			return fmt.Errorf("%s was elected with token %d and kept no record of it", event.Member, event.Token)
		}
	}
	if len(tenures) > 0 {
		draw(out, tenures)
	}
	if err := local.CheckTenures(tenures); err != nil {
		return fmt.Errorf("the check failed: %w", err)
	}
	fmt.Fprintf(out, "\nNo two of the %d tenures overlapped, and each token was above the last.\n", len(tenures))
	return nil
}

func draw(out io.Writer, tenures []local.Tenure) {
	origin, span := tenures[0].Since, time.Duration(1)
	for _, t := range tenures {
		span = max(span, t.Until-origin)
	}
	column := func(moment time.Duration) int { return int(max(0, moment-origin) * barWidth / span) }
	fmt.Fprintln(out, indent+"A killed or frozen leader is counted until its lease ran out.")
	fmt.Fprintf(out, "\n%s   %-*s  %8s  %8s  %10s\n", indent, barWidth, "", "from", "until", "gap before")
	for i, t := range tenures {
		from := min(column(t.Since), barWidth-1)
		until := max(column(t.Until), from+1)
		bar := strings.Repeat("·", from) + strings.Repeat("█", until-from) + strings.Repeat("·", barWidth-until)
		fmt.Fprintf(out, "%s%s  %s  %6.3f s  %6.3f s", indent, t.Member, bar, (t.Since - origin).Seconds(), (t.Until - origin).Seconds())
		if i > 0 {
			fmt.Fprintf(out, "  %10s", short(t.Since-tenures[i-1].Until))
		}
		fmt.Fprintln(out)
	}
}

// short writes a duration to about three figures.
func short(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case d.Abs() < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", ms)
	case d.Abs() < time.Second:
		return fmt.Sprintf("%.0f ms", ms)
	default:
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
}
