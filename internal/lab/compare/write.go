package compare

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/hustings/hustings/internal/lab/trace"
)

// WriteCSV writes the table with a header row.
func (t Table) WriteCSV(w io.Writer) error {
	records := [][]string{{
		"algorithm", "topology", "nodes", "ids", "runs",
		"messages_least", "messages_mean", "messages_most", "bound", "lower_bound",
		"time_least", "time_mean", "time_most", "time_bound", "largest_message", "largest_state", "failed",
	}}
	for _, r := range t.Rows {
		records = append(records, slices.Concat(
			[]string{r.Algorithm, inert(r.Topology), strconv.Itoa(r.Nodes), r.IDs, strconv.Itoa(r.Runs)},
			r.costs(4, ""),
			[]string{strconv.Itoa(r.Failed)},
		))
	}
	return csv.NewWriter(w).WriteAll(records)
}

// inert keeps a spreadsheet from taking a file's name for a formula.
func inert(text string) string {
	if strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}

// WriteText writes the table for a person to read, a block to a size.
func (t Table) WriteText(w io.Writer) error {
	const lowerColumn = 8
	lower := slices.ContainsFunc(t.Rows, func(r Row) bool { return r.LowerBound != nil })
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(cells ...string) {
		if !lower {
			cells = slices.Delete(cells, lowerColumn, lowerColumn+1)
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	for i, r := range t.Rows {
		if i == 0 || r.Nodes != t.Rows[i-1].Nodes {
			if i > 0 {
				fmt.Fprintln(out)
			}
			line("", "", "", "", "messages", "", "", "", "", "time", "", "", "", "largest", "words")
			line("algorithm", "topology", "ids", "runs", "least", "mean", "most", "bound", "N·H_N", "least", "mean", "most", "bound", "message", "state")
		}
		line(append([]string{r.Algorithm, trace.Printable(r.Topology), r.IDs, strconv.Itoa(r.Runs)}, r.costs(1, "-")...)...)
	}
	if lower {
		fmt.Fprintln(out, "\nN·H_N: no message-driven election on one-way rings of unknown size averages fewer\nmessages over all orders of ids. A few random orders may fall below it.")
	}
	for _, r := range t.Rows {
		if f := r.Failure; f != nil {
			fmt.Fprintln(out, trace.Printable(fmt.Sprintf("%s on %s with %s ids: %d of %d runs were not ok; with seed %d, %v",
				r.Algorithm, r.Topology, r.IDs, r.Failed, r.Runs, f.Setup.Seed, f.Violation)))
		}
	}
	return out.Flush()
}

// costs returns the row's figures, with at most that many decimals.
func (r Row) costs(decimals int, missing string) []string {
	scale := math.Pow10(decimals)
	number := func(x float64) string { return strconv.FormatFloat(math.Round(x*scale)/scale, 'f', -1, 64) }
	bound := func(b *int64) string {
		if b == nil {
			return missing
		}
		return strconv.FormatInt(*b, 10)
	}
	lower := missing
	if r.LowerBound != nil {
		lower = number(*r.LowerBound)
	}
	return []string{
		number(r.Messages.Least), number(r.Messages.Mean), number(r.Messages.Most), bound(r.Bound), lower,
		number(r.Time.Least), number(r.Time.Mean), number(r.Time.Most), bound(r.TimeBound),
		strconv.Itoa(r.LargestMessage), strconv.Itoa(r.LargestState),
	}
}
