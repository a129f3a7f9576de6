package compare_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/lab/compare"
	"github.com/hustings/hustings/internal/lab/resolve"
)

func sweep(t *testing.T, s compare.Sweep) compare.Table {
	t.Helper()
	plan, err := compare.NewPlan(s)
	if err != nil {
		t.Fatal(err)
	}
	done := 0
	table, err := plan.Run(t.Context(), func(runs int, _ int64) { done = runs })
	if err != nil || done != plan.Runs() {
		t.Fatalf("%d of %d runs: %v", done, plan.Runs(), err)
	}
	return table
}

func TestChangRobertsMeetsTheTextbook(t *testing.T) {
	s := compare.Sweep{Algorithms: []string{"chang-roberts"}, Sizes: []int{16}, Seeds: 500}
	table := sweep(t, s)
	worst, best, random := table.Rows[0], table.Rows[1], table.Rows[2]
	if worst.Messages.Most != 136 || *worst.Bound != 136 || best.Messages.Least != 31 || worst.Runs != 1 {
		t.Errorf("ascending %+v\ndescending %+v", worst, best)
	}
	if lower := *random.LowerBound; math.Abs(lower-54.0917) > 1e-4 || math.Abs(random.Messages.Mean-lower) > 1 {
		t.Errorf("the mean is %v, and N·H_N %v", random.Messages.Mean, lower)
	}
	if !reflect.DeepEqual(table, sweep(t, s)) {
		t.Error("a second sweep differs")
	}
}

func TestRingListPaysInMessageSize(t *testing.T) {
	rows := sweep(t, compare.Sweep{Algorithms: []string{"ring-list", "bully"}, Sizes: []int{20}, Orders: []string{"ascending"}}).Rows
	if rows[0].LargestMessage < 20 || rows[1].LargestMessage > 1 || rows[0].LowerBound != nil {
		t.Errorf("rows: %+v", rows)
	}
}

func TestEveryFamilyHasTheSizeAskedFor(t *testing.T) {
	for _, family := range strings.Fields("ring biring complete line star tree grid torus hypercube random") {
		s := compare.Sweep{Family: family, Sizes: []int{16}, Orders: []string{"random"}, Seeds: 2, Schedule: "random"}
		for _, row := range sweep(t, s).Rows {
			if row.Nodes != 16 || row.Failed > 0 || !resolve.IsFamily(family) {
				t.Errorf("%s: %+v", family, row)
			}
		}
	}
}

func TestBadSweepsAreRefused(t *testing.T) {
	for want, s := range map[string]compare.Sweep{
		"size -1 is not positive": {Sizes: []int{8, -1}},
		"nodes in all":            {Sizes: []int{math.MaxInt, math.MaxInt - 1}},
		"the limit is 1000000":    {Seeds: 900_000},
		"unknown order":           {Orders: []string{"sideways"}},
		"power of two":            {Family: "hypercube", Sizes: []int{12}},
		"unknown initiator 99":    {Initiators: "99"},
		"only in lock step":       {Algorithms: []string{"time-slice"}, Schedule: "random"},
	} {
		if _, err := compare.NewPlan(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestACancelledSweepStops(t *testing.T) {
	plan, err := compare.NewPlan(compare.Sweep{Sizes: []int{8}, Seeds: 5000})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := 0
	if _, err := plan.Run(ctx, func(runs int, _ int64) { done = runs; cancel() }); !errors.Is(err, context.Canceled) || done > plan.Runs()/10 {
		t.Errorf("after %d runs: %v", done, err)
	}
}

func TestAFileNameIsNoFormula(t *testing.T) {
	var file strings.Builder
	if err := (compare.Table{Rows: []compare.Row{{Topology: "=1+1.csv"}}}).WriteCSV(&file); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(file.String(), ",'=1+1.csv,") {
		t.Errorf("written as %s", &file)
	}
}
