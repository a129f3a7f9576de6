//go:build linux

// Bench runs Hustings beside hashicorp/raft, etcd's election and memberlist, gathers
// the repository's Go benchmarks, and prints the tables of docs/performance.md, which
// gives the method. Run it from its own directory:
//
//	go run .                          every section but saturation
//	go run . -sections lost,idle      some of them
//	go run . -sections lost -write    and keep the results, and refresh the page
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
	var known, usual []string
	for _, s := range sections {
		if known = append(known, s.name); !s.onRequest {
			usual = append(usual, s.name)
		}
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	chosen := flags.String("sections", strings.Join(usual, ","), "what to measure, which may be nothing, or also saturation")
	nodes := flags.String("nodes", "3,5", "the sizes of the clusters that are compared")
	flags.IntVar(&o.Trials, "trials", 0, "the trials for each row, in place of each section's own number")
	flags.DurationVar(&o.Watch, "watch", 0, "how long a trial of idle or saturation lasts, in place of 30s and 10m")
	flags.DurationVar(&o.Longest, "longest", 0, "leave out the rows that would wait for a longer timeout than this")
	flags.BoolVar(&o.Write, "write", false, "keep the results in "+resultsDir+"/, and refresh "+pagePath)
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
	return o, nil
}

func list(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func run(o options) error {
	if _, err := os.Stat(pagePath); err != nil {
		return fmt.Errorf("run this from the repository's bench directory: %w", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "hustings-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	var targets []report.Target
	var problems []error
	for _, batch := range batches(o.Sections) {
		results, err := measure(ctx, dir, batch, o)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil { // the rest may still be worth having
			log.Print(err)
			problems = append(problems, err)
		}
		for i, result := range results {
			fmt.Printf("## %s\n\n%s\n", result.Section, batch[i].render(result))
			targets = append(targets, batch[i].judge(result)...)
			for _, failure := range result.Failures {
				problems = append(problems, fmt.Errorf("%s: %s", result.Section, failure))
			}
			if o.Write {
				problems = append(problems, report.Save(resultsDir, result))
			}
		}
	}
	if len(targets) > 0 {
		fmt.Printf("## targets\n\n%s", report.Targets(targets))
	}
	if o.Write {
		problems = append(problems, writePage())
	}
	return errors.Join(problems...)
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

// measure returns a result for each section of a batch, with where it came from.
func measure(ctx context.Context, dir string, batch []section, o options) ([]report.Result, error) {
	o.Sections = nil
	for _, s := range batch {
		o.Sections = append(o.Sections, s.name)
	}
	label := strings.Join(o.Sections, ", ")
	take := func() ([]report.Result, error) { return []report.Result{gather(ctx, batch[0], o.Trials)}, nil }
	if batch[0].compare != nil {
		if err := buildPrograms(ctx, dir); err != nil {
			return nil, fmt.Errorf("%s: %w", label, err)
		}
		take = func() ([]report.Result, error) { return inSandbox(ctx, dir, o) }
	}
	origin, err := describeRun(ctx, batch[0].compare != nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", label, err)
	}
	log.Printf("measuring %s", label)
	began := time.Now()
	results, err := take()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", label, err)
	}
	origin.Seconds = time.Since(began).Round(time.Second).Seconds()
	for i, result := range results {
		results[i] = origin
		results[i].Section, results[i].Rows, results[i].Failures = batch[i].name, result.Rows, result.Failures
	}
	log.Printf("%s took %v s", label, origin.Seconds)
	return results, nil
}
