//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hustings/hustings/bench/internal/report"
)

const (
	resultsDir = "results"
	pagePath   = "../docs/performance.md"
)

func writePage() error {
	page, err := os.ReadFile(pagePath)
	if err != nil {
		return err
	}
	fresh, err := refresh(string(page))
	if err != nil {
		return err
	}
	return os.WriteFile(pagePath, []byte(fresh), 0o644)
}

// refresh returns the page with every table made anew from the results that are kept.
func refresh(page string) (string, error) {
	var results []report.Result
	var compared, own []report.Target
	for _, s := range sections {
		result, err := report.Load(resultsDir, s.name)
		if err != nil {
			return "", err
		}
		if page, err = report.Replace(page, s.name, s.render(result)); err != nil {
			return "", err
		}
		if s.compare != nil {
			compared = append(compared, s.judge(result)...)
		} else {
			own = append(own, s.judge(result)...)
		}
		if len(result.Rows) > 0 {
			results = append(results, result)
		}
	}
	page, err := report.Replace(page, "targets", report.Targets(compared).String()+"\n"+report.Targets(own).String())
	if err != nil {
		return "", err
	}
	return report.Replace(page, "runs", runs(results))
}

// runs says when each section was measured, and on what.
func runs(results []report.Result) string {
	table := report.Table{Head: []string{"Section", "Date", "Commit", "Setup", "Cores busy just before", "Took"}, Labels: 4}
	var setups []string
	for _, r := range results {
		setup := r.Machine + "; " + r.Software
		if !slices.Contains(setups, setup) {
			setups = append(setups, setup)
		}
		table.Rows = append(table.Rows, []string{
			"`" + r.Section + "`", r.Date, r.Commit, fmt.Sprint(slices.Index(setups, setup) + 1),
			fmt.Sprintf("%.0f%%", 100*r.Busy), report.Number(r.Seconds) + " s",
		})
	}
	var text strings.Builder
	for i, setup := range setups {
		fmt.Fprintf(&text, "%d. %s\n", i+1, setup)
	}
	return table.String() + "\n" + text.String()
}
