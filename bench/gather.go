//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/perf/benchfmt"

	"github.com/hustings/hustings/bench/internal/report"
)

// benchmark is one run of "go test -bench".
type benchmark struct {
	dir     string // of the package, from the repository's root
	pattern string
	tags    string
	trials  int    // which -trials replaces
	length  string // or a fixed -benchtime
}

func (b benchmark) run(ctx context.Context, trials int) ([]report.Row, error) {
	length := cmp.Or(b.length, fmt.Sprint(cmp.Or(trials, b.trials), "x"))
	cmd := exec.CommandContext(ctx, "go", "test", "-tags", b.tags, "-run", "^$", "-bench", b.pattern, "-benchtime", length, "-timeout", "0", ".")
	cmd.Dir = filepath.Join("..", b.dir)
	output, err := cmd.CombinedOutput()
	rows := readBenchmarks(output)
	switch {
	case err != nil:
		return rows, fmt.Errorf("%s in %s: %w\n%s", b.pattern, b.dir, err, output)
	case len(rows) == 0:
		return nil, fmt.Errorf("%s in %s measured nothing:\n%s", b.pattern, b.dir, output)
	}
	return rows, nil
}

// readBenchmarks returns a row for each result in the output of "go test".
func readBenchmarks(output []byte) (rows []report.Row) {
	for reader := benchfmt.NewReader(bytes.NewReader(output), "go test"); reader.Scan(); {
		result, ok := reader.Result().(*benchfmt.Result)
		if !ok {
			continue
		}
		base, parts := result.Name.Parts()
		row := report.Row{Name: string(base), Trials: result.Iters, Values: map[string]report.Sample{}}
		for _, part := range parts {
			if part[0] == '/' { // and not the number of processors
				row.Name += string(part)
			}
		}
		for _, v := range result.Values {
			if v.OrigUnit != "" {
				v.Value, v.Unit = v.OrigValue, v.OrigUnit
			}
			switch {
			case v.Unit == "trials": // the benchmark counts its own
				row.Trials = int(v.Value)
			case v.Unit == "ns/op" && v.Value >= 1e6:
				row.Values["ms/op"] = report.Sample{v.Value / 1e6}
			default:
				row.Values[v.Unit] = report.Sample{v.Value}
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// gather runs a section's Go benchmarks.
func gather(ctx context.Context, s section, trials int) (result report.Result) {
	rows, problems := make([][]report.Row, len(s.benchmarks)), make([]error, len(s.benchmarks))
	var running sync.WaitGroup
	for i, b := range s.benchmarks {
		running.Go(func() { rows[i], problems[i] = b.run(ctx, trials) })
		if !s.mostlyWaits {
			running.Wait()
		}
	}
	running.Wait()
	for i := range s.benchmarks {
		if result.Rows = append(result.Rows, rows[i]...); problems[i] != nil {
			result.Failures = append(result.Failures, strings.TrimSpace(problems[i].Error()))
		}
	}
	return result
}
