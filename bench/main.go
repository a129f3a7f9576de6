//go:build linux

// Bench runs Hustings beside hashicorp/raft, etcd, PostgreSQL, memberlist and SPIN,
// and prints the tables of docs/internals/performance.md, which gives the method, and then the
// project's targets. Run it from its own directory:
//
//	go run .                           every section
//	go run . -sections tradeoff,idle   some of them
//	go run . -write                    every section; keep the run, and refresh the page
//	go run . -sections= -write         refresh the page from the run that is kept
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hustings/hustings/bench/internal/report"
)

// options is what the flags ask for. The zero of a number leaves it to each section.
type options struct {
	Sections []string
	Nodes    []int
	Trials   int
	Watch    time.Duration
	Longest  time.Duration
	Write    bool
}

func main() {
	log.SetFlags(log.Ltime)
	if job, inside := os.LookupEnv(sandboxVariable); inside {
		if err := serveSandbox(job); err != nil {
			log.Fatal(err)
		}
		return
	}
	o, err := parse(os.Args[1:])
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func parse(arguments []string) (options, error) {
	var o options
	var known []string
	for _, s := range sections {
		known = append(known, s.name)
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	chosen := flags.String("sections", strings.Join(known, ","), "what to measure; with nothing, it shows the run that is kept")
	nodes := flags.String("nodes", "3,5", "the sizes of the clusters that are compared")
	flags.IntVar(&o.Trials, "trials", 0, "the trials for each row, in place of each section's own number")
	flags.DurationVar(&o.Watch, "watch", 0, "how long a cluster is watched, in place of 30s when idle and 1m when distant")
	flags.DurationVar(&o.Longest, "longest", 0, "leave out the rows that would wait for a longer timeout than this")
	flags.BoolVar(&o.Write, "write", false, "keep the run in "+resultsPath+", and refresh "+pagePath+" and its chart")
	if err := flags.Parse(arguments); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("%q is not a flag: name sections with -sections", flags.Arg(0))
	}
	if o.Trials < 0 || o.Watch < 0 || o.Longest < 0 {
		return o, errors.New("-trials, -watch and -longest cannot be negative")
	}
	for _, name := range list(*chosen) {
		if !slices.Contains(known, name) {
			return o, fmt.Errorf("there is no section %q: choose from %s", name, strings.Join(known, ", "))
		}
		o.Sections = append(o.Sections, name)
	}
	for _, text := range list(*nodes) {
		size, err := strconv.Atoi(text)
		if err != nil || size < 3 || size > 15 {
			return o, fmt.Errorf("a cluster has 3 to 15 nodes, not %q", text)
		}
		o.Nodes = append(o.Nodes, size)
	}
	if slices.Sort(o.Nodes); len(o.Nodes) == 0 {
		return o, errors.New("-nodes needs a size")
	}
	o.Nodes = slices.Compact(o.Nodes)
	left := slices.DeleteFunc(known, func(name string) bool { return slices.Contains(o.Sections, name) })
	if o.Write && len(o.Sections) > 0 && (len(left) > 0 || !slices.Equal(o.Nodes, pageSizes)) {
		return o, errors.New("the page shows one whole run, so -write needs every section, with 3 and 5 nodes")
	}
	return o, nil
}

func list(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func run(o options) error {
	if _, err := os.Stat(pagePath); err != nil {
		return fmt.Errorf("run this from the repository's bench directory: %w", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	results, err := obtain(ctx, o)
	if err != nil {
		return err
	}
	fmt.Print(summary(results))
	var problems []error
	for name, result := range results.Sections {
		for _, failure := range result.Failures {
			problems = append(problems, fmt.Errorf("%s: %s", name, failure))
		}
	}
	if o.Write {
		problems = append(problems, report.Save(resultsPath, results), writePage(results))
	}
	return errors.Join(problems...)
}

// obtain measures the chosen sections, or if there are none returns the run that is kept.
func obtain(ctx context.Context, o options) (report.Run, error) {
	if len(o.Sections) == 0 {
		return report.Load(resultsPath)
	}
	all, err := describeRun(ctx)
	if err != nil {
		return all, err
	}
	dir, err := os.MkdirTemp("", "hustings-bench-")
	if err != nil {
		return all, err
	}
	defer os.RemoveAll(dir)

	began := time.Now()
	for _, batch := range batches(o.Sections) {
		results, err := measure(ctx, dir, batch, o)
		if ctx.Err() != nil {
			return all, context.Cause(ctx)
		}
		if err != nil { // the rest may still be worth having
			log.Print(err)
			results = slices.Repeat([]report.Result{{Failures: []string{err.Error()}}}, len(batch))
		}
		for i, s := range batch {
			all.Sections[s.name] = results[i]
		}
	}
	all.Seconds = time.Since(began).Round(time.Second).Seconds()
	return all, nil
}

// batches returns the chosen sections, with those that run side by side together.
func batches(names []string) (all [][]section) {
	for _, s := range sections {
		switch last := len(all) - 1; {
		case !slices.Contains(names, s.name):
		case s.sideBySide && last >= 0 && all[last][0].sideBySide:
			all[last] = append(all[last], s)
		default:
			all = append(all, []section{s})
		}
	}
	return all
}

// measure returns a result for each section of a batch.
func measure(ctx context.Context, dir string, batch []section, o options) ([]report.Result, error) {
	o.Sections = nil
	for _, s := range batch {
		o.Sections = append(o.Sections, s.name)
	}
	log.Printf("measuring %s", strings.Join(o.Sections, ", "))
	if batch[0].compare == nil {
		return []report.Result{gather(ctx, batch[0], o.Trials)}, nil
	}
	if err := buildPrograms(ctx, dir); err != nil {
		return nil, err
	}
	return inSandbox(ctx, dir, o)
}
