package lab

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/trace"
)

// printReport writes a judged election, and returns the error that gives its exit code.
func printReport(w io.Writer, report instance.Report, asJSON bool) error {
	var err error
	if asJSON {
		err = json.NewEncoder(w).Encode(report)
	} else {
		_, err = io.WriteString(w, describeReport(report))
	}
	switch {
	case err != nil || report.OK:
		return err
	case report.Undecided():
		return exit.With(exit.Undecided, nil)
	default:
		return exit.With(exit.Failed, nil)
	}
}

func describeReport(r instance.Report) string {
	var text strings.Builder
	row := func(name, format string, args ...any) { printRow(&text, name, format, args...) }
	row("algorithm", "%s", r.Algorithm)
	row("network", "%s, %s", r.Topology, countOf(r.Nodes, "node"))
	if r.Simulation != nil {
		row("schedule", "%s, seed %d", r.Schedule, r.Seed)
	}
	switch leaders := instance.List(r.Leaders); {
	case len(r.Leaders) == 0:
		row("leader", "none")
	case len(r.Leaders) > 1:
		row("leaders", "%s", leaders)
	case r.LeaderLabel != "" && r.LeaderLabel != leaders:
		row("leader", "%s (%s)", leaders, r.LeaderLabel)
	default:
		row("leader", "%s", leaders)
	}
	m := r.Messages
	row("messages", "%d election%s, %d announce, %d control, %d in all", m.Election, againstBound(r.Bound), m.Announce, m.Control, m.Total)
	if r.Simulation != nil {
		row("time", "%s%s", strconv.FormatFloat(r.Time, 'f', -1, 64), againstBound(r.TimeBound))
	}
	if r.Simulation != nil {
		describeElections(&text, r.Elections)
	}
	if r.TreeWeight != nil {
		row("tree", "%s, weight %.10g", countOf(len(r.Tree), "edge"), *r.TreeWeight)
	}
	if len(r.Unjudged) > 0 {
		var names []string
		for _, property := range r.Unjudged {
			names = append(names, string(property))
		}
		row("unjudged", "%s: not promised under these faults", strings.Join(names, ", "))
	}
	switch {
	case r.OK:
		row("result", "ok")
	case r.Undecided():
		row("result", "UNDECIDED")
	default:
		row("result", "FAILED")
	}
	for _, violation := range r.Violations {
		row("", "%v", violation)
	}
	if r.Note != "" {
		row("note", "%s", trace.Printable(r.Note))
	}
	return text.String()
}

func describeElections(w io.Writer, elections []instance.Election) {
	name := "elections"
	for _, e := range elections {
		outcome := "no single leader"
		if e.Leader != nil {
			outcome = fmt.Sprint(*e.Leader, " leads")
		}
		printRow(w, name, "from tick %d: %s, after %s%s and time %s%s", e.Tick, outcome,
			countOf(int(e.Messages), "message"), againstBound(e.Bound), strconv.FormatFloat(e.Time, 'f', -1, 64), againstBound(e.TimeBound))
		name = ""
	}
}

func againstBound(bound *int64) string {
	if bound == nil {
		return ""
	}
	return fmt.Sprintf(" (bound %d)", *bound)
}

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
