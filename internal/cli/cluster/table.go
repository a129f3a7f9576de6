package cluster

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/hustings/hustings/status"
)

// reportText is a report for a person to read. It leaves out what an arbiter has left empty.
func reportText(report status.Report) string {
	text := printable(headline(report)) + "\n" + printable(viewpoint(report)) + "\n"
	if report.Cron != nil {
		text += printable(scheduleLine(*report.Cron)) + "\n"
	}
	if report.LeaderAddress != "" {
		text += "The leader advertises " + printable(report.LeaderAddress) + "\n"
	}
	if report.NotServing != "" {
		text += "The leader takes no requests, as it is " + printable(report.NotServing) + ".\n"
	}
	if set := report.ShardSet(); set != nil {
		text += "\n" + shardTable(set)
	}
	if len(report.Members) > 0 {
		text += "\n" + memberTable(report)
	}
	terms := cmp.Or(report.Terms, &status.Terms{})
	if terms.Note != "" {
		text += "\n" + changeOfTerms(*terms)
	}
	for _, warning := range report.Warnings {
		if warning != terms.Note {
			text += "\nWarning: " + printable(warning) + ".\n"
		}
	}
	return text
}

func changeOfTerms(terms status.Terms) string {
	text := "A change of terms is unfinished: " + printable(terms.Note) + ".\n"
	if len(terms.WaitsFor) > 0 {
		text += "It waits for " + printable(strings.Join(terms.WaitsFor, ", ")) + ".\n"
	}
	return text
}

func viewpoint(report status.Report) string {
	line := fmt.Sprintf("Election %q", report.Election)
	if report.Cluster != "" {
		line += fmt.Sprintf(" of cluster %q", report.Cluster)
	}
	if report.TTLMs > 0 {
		line += fmt.Sprintf(", with a TTL of %v", milliseconds(report.TTLMs))
	}
	return line + ", as " + cmp.Or(report.Name, report.Arbiter) + " sees it."
}

func scheduleLine(cron status.Cron) string {
	line := fmt.Sprintf("Schedule %q, in %s: the next tick is at %s.", cron.Schedule, cron.Zone, cron.NextTick.Format(time.RFC3339))
	if last := cron.LastTick; last != nil {
		line += fmt.Sprintf(" This member's last, at %s: %s.", last.Time.Format(time.RFC3339), last.Outcome)
	}
	return line
}

func memberTable(report status.Report) string {
	var rows [][]string
	for _, member := range report.Members {
		rows = append(rows, memberRow(report, member))
	}
	return table("MEMBER\tADDRESS\tROLE\tPRIORITY\tHEALTHY\tREACHABLE\tROUND TRIP\tNOTE", rows)
}

// table lines up rows under headings, which tabs separate.
func table(headings string, rows [][]string) string {
	var padded, trimmed strings.Builder
	columns := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, headings)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, printable(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	columns.Flush()
	for row := range strings.Lines(padded.String()) {
		fmt.Fprintln(&trimmed, strings.TrimSpace(row))
	}
	return trimmed.String()
}

func headline(report status.Report) string {
	if set := report.ShardSet(); set != nil {
		return shardHeadline(report, set)
	}
	if report.Leader == nil {
		reason := report.Reason
		if report.Terms != nil { // that has a paragraph of its own
			reason = strings.TrimSuffix(reason, "; "+report.Terms.Note)
		}
		return "No leader: " + reason + "."
	}
	line := *report.Leader + " leads"
	if report.Token != nil {
		line += fmt.Sprintf(" with token %d", *report.Token)
	}
	if report.ChosenBy != "" {
		line += ", chosen by " + report.ChosenBy
	}
	if report.LeaseLeftMs > 0 {
		line += fmt.Sprintf("; its lease has %v left", milliseconds(report.LeaseLeftMs))
	}
	return line + "."
}

func memberRow(report status.Report, member status.Member) []string {
	address := cmp.Or(member.Address, "-")
	if !member.Reachable {
		return []string{member.Name, address, string(member.Role), "-", "-", "no", "-", member.Problem}
	}
	healthy, roundTrip, note := "no", "-", member.Problem
	if member.Healthy {
		healthy = "yes"
	}
	if member.RoundTripMs > 0 {
		roundTrip = fmt.Sprintf("%.2f ms", member.RoundTripMs)
	}
	if report.Terms != nil && !member.Voter {
		note = strings.TrimSuffix("does not vote; "+note, "; ")
	}
	if report.NextInLine != nil && *report.NextInLine == member.Name {
		note = strings.TrimSuffix("next in line; "+note, "; ")
	}
	return []string{member.Name, address, string(member.Role), strconv.Itoa(member.Priority), healthy, "yes", roundTrip, note}
}

func milliseconds(count float64) time.Duration {
	return time.Duration(count * float64(time.Millisecond)).Round(time.Millisecond)
}

// printable keeps what another member said from moving the cursor or the columns.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
