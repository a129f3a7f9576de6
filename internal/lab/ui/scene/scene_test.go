package scene

import (
	"slices"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/lab/checker"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/simulator"
)

func resolved(t *testing.T, spec instance.Spec) *instance.Setup {
	s, err := resolve.Resolve(spec)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func simulated(t *testing.T, spec instance.Spec) *Scene {
	options, err := resolve.SimOptions(spec)
	if err != nil {
		t.Fatal(err)
	}
	var builder Builder
	options.Trace, options.TraceOptions.MaxEvents = &builder, MaxEvents+1
	report, err := simulator.Run(t.Context(), resolved(t, spec), options)
	if err != nil {
		t.Fatal(err)
	}
	return builder.Scene(report)
}

func TestEveryMessageFliesBetweenItsSteps(t *testing.T) {
	s := simulated(t, instance.Spec{Algorithm: "bully", Schedule: "random", Loss: 0.2, Crash: []string{"8@5"}, Cut: []string{"1-2@0"}, Heal: []string{"30"}})
	if int64(len(s.Flights)) != s.Result.Messages.Total {
		t.Fatalf("%d flights for %d messages", len(s.Flights), s.Result.Messages.Total)
	}
	fates := map[string]bool{}
	for _, flight := range s.Flights {
		fates[flight.Lost] = true
		if s.Steps[flight.Sent].Node != flight.From || flight.Ended < flight.Sent || flight.Lost == "" && s.Steps[flight.Ended].Node != flight.To {
			t.Errorf("%+v does not join its steps", flight)
		}
	}
	if !fates[""] || !fates["lost"] || !fates["cut"] || !fates["crashed"] {
		t.Errorf("the messages met only these fates: %v", fates)
	}
}

func TestBroadcastIsToldOnce(t *testing.T) {
	step := simulated(t, instance.Spec{Algorithm: "bully", Topology: "complete:4"}).Steps[0]
	if step.Text != "1 starts" || !slices.Equal(step.Effects, []string{"sends Election to 2, 3 and 4", "is now asking"}) {
		t.Errorf("told as %q, %q", step.Text, step.Effects)
	}
}

func TestLargeIDsKeepEveryDigit(t *testing.T) {
	const id = "9007199254740993" // the first that JavaScript would round
	if s := simulated(t, instance.Spec{Algorithm: "lcr", IDs: "1," + id}); s.Nodes[1].ID != id || s.Leaders[0] != id {
		t.Errorf("node %s, leaders %v", s.Nodes[1].ID, s.Leaders)
	}
}

func TestStepsAreTheCheckers(t *testing.T) {
	spec := instance.Spec{Algorithm: "hs", Topology: "biring:3"}
	for _, options := range []checker.Options{{Loss: true}, {Crashes: 1}} {
		report, err := checker.Run(t.Context(), resolved(t, spec), options)
		if err != nil || report.Counterexample == nil {
			t.Fatalf("%+v: no counterexample: %v", options, err)
		}
		if steps := Of(report.Trace).Steps; !slices.EqualFunc(steps, report.Steps, func(a Step, b checker.Step) bool { return a.Text == b.Text }) {
			t.Errorf("the scene has %+v, and the checker %+v", steps, report.Steps)
		}
	}
}

func TestTooMuchIsSummarised(t *testing.T) {
	wide := simulated(t, instance.Spec{Algorithm: "lcr", Topology: "ring:2001"})
	if len(wide.Nodes)+len(wide.Steps) > 0 || !strings.Contains(wide.Omitted, "too large to draw") || !slices.Equal(wide.Leaders, []string{"2001"}) {
		t.Errorf("%d nodes, leaders %v: %q", len(wide.Nodes), wide.Leaders, wide.Omitted)
	}
	long := simulated(t, instance.Spec{Algorithm: "lelann", Topology: "ring:400"})
	if len(long.Flights) > MaxEvents/2 || !strings.Contains(long.Omitted, "its first 200000 events") || long.Result.Messages.Election != 400*400 {
		t.Errorf("%d flights of %d messages: %q", len(long.Flights), long.Result.Messages.Election, long.Omitted)
	}
}
