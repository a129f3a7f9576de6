package cluster

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/hustings/hustings/internal/status"
)

// printReport writes a report for a person to read.
func printReport(out io.Writer, report status.Report) error {
	var text strings.Builder
	fmt.Fprintln(&text, printable(headline(report)))
	fmt.Fprintf(&text, "Election %q of cluster %q, with a TTL of %v, as %s sees it.\n\n",
		report.Election, report.Cluster, milliseconds(report.TTLMs), printable(cmp.Or(report.Name, report.Arbiter)))

	var rows strings.Builder
	table := tabwriter.NewWriter(&rows, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MEMBER\tADDRESS\tROLE\tPRIORITY\tHEALTHY\tREACHABLE\tROUND TRIP\tNOTE")
	for _, member := range report.Members {
		for _, cell := range memberRow(report, member) {
			fmt.Fprint(table, printable(cell), "\t")
		}
		fmt.Fprintln(table)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for row := range strings.Lines(rows.String()) {
		fmt.Fprintln(&text, strings.TrimSpace(row))
	}
	for _, warning := range report.Warnings {
		fmt.Fprintf(&text, "\nWarning: %s.\n", printable(warning))
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func headline(report status.Report) string {
	if report.Leader == nil {
		return "No leader: " + report.Reason + "."
	}
	line := *report.Leader + " leads"
	if report.Token != nil {
		line += fmt.Sprintf(" with token %d", *report.Token)
	}
	if report.ChosenBy != "" {
		line += ", chosen by " + report.ChosenBy
	}
	return fmt.Sprintf("%s; its lease has %v left.", line, milliseconds(report.LeaseLeftMs))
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
	if report.NextInLine != nil && *report.NextInLine == member.Name {
		note = strings.TrimSuffix("next in line; "+note, "; ")
	}
	return []string{member.Name, address, string(member.Role), strconv.Itoa(member.Priority), healthy, "yes", roundTrip, note}
}

func milliseconds(count float64) time.Duration {
	return time.Duration(count * float64(time.Millisecond)).Round(time.Millisecond)
}

// printable keeps what a health check said from moving the cursor or the columns.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
