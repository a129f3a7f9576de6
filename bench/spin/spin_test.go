//go:build linux

package spin

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
)

// SPIN gets a hash table and a stack that suit each model. Its default table
// would add 128 MiB to every figure.

// Each tool has one core. Neither reduces, so they must count the same states. Hustings keeps
// only a hash of each, so SPIN also runs with hash compaction, whose shorter hashes lose a few.
func BenchmarkExtinctionOn4(b *testing.B) {
	hustings := build(b)
	for _, storage := range []struct {
		name, flag string
		mayLose    float64 // as a share of the states
	}{{"whole-states", "-UHC4", 0}, {"hash-compaction", "-DHC4", 0.001}} {
		b.Run(storage.name, func(b *testing.B) {
			b.Setenv("GOMAXPROCS", "1")
			pan := compile(b, "extinction.pml", 4, "-DNOREDUCE", storage.flag)
			theirs, ours := alternate(b,
				func() search { return pan.run(b, "-w21") },
				func() search { return hustings.run(b, "extinction", "--topology=complete:4", "--no-reduction") })
			if lost := ours.states - theirs.states; lost < 0 || lost > storage.mayLose*ours.states {
				b.Fatalf("the models differ: SPIN counts %.0f states, and hustings %.0f", theirs.states, ours.states)
			}
			report(b, pan, theirs, ours)
			b.ReportMetric(ours.per(ours.wall)/theirs.per(theirs.wall), "states/s-ratio")
			b.ReportMetric(ours.mebibytes/theirs.mebibytes, "memory-ratio")
		})
	}
}

// Both tools reduce. SPIN's reduction needs each statement to be a step, so it
// has about three states for each delivery where hustings has one.
func BenchmarkChangRoberts(b *testing.B) {
	hustings := build(b)
	for _, n := range []int{12, 100} {
		b.Run(fmt.Sprint("ring-", n), func(b *testing.B) {
			pan := compile(b, "changroberts.pml", n, "-DVECTORSZ=32768")
			theirs, ours := alternate(b,
				func() search { return pan.run(b, "-w16", "-m20000") },
				func() search { return hustings.run(b, "chang-roberts", fmt.Sprint("--topology=ring:", n)) })
			report(b, pan, theirs, ours)
			b.ReportMetric(ours.states/theirs.states, "states-ratio")
		})
	}
}

// Each tool does its best within the limits: it may reduce, and keeps only hashes.
// The figure "finished" is 1 or 0, and "states" says how far it got.
func BenchmarkExtinctionOn5(b *testing.B) {
	hustings, pan := build(b), compile(b, "extinction.pml", 5, "-DHC4")
	var theirs, ours search
	for b.Loop() {
		theirs, ours = pan.run(b, "-w26"), hustings.run(b, "extinction", "--topology=complete:5")
	}
	report(b, pan, theirs, ours)
	b.ReportMetric(bit(theirs.finished), "spin-finished")
	b.ReportMetric(bit(ours.finished), "finished")
}

// Ring-list has timers and lists in its messages, and no model for SPIN.
func BenchmarkRingListOn4(b *testing.B) {
	hustings := build(b)
	var ours search
	for b.Loop() {
		ours = hustings.run(b, "ring-list", "--topology=complete:4")
	}
	b.ReportMetric(ours.wall.Seconds(), "s")
	b.ReportMetric(bit(ours.finished), "finished")
}

// alternate runs the tools in turn, so that they meet the same noise, and returns
// the median search of each. Every search must finish.
func alternate(b *testing.B, spin, hustings func() search) (theirs, ours search) {
	const rounds = 5
	var spins, checks []search
	for b.Loop() {
		for range rounds {
			spins, checks = append(spins, spin()), append(checks, hustings())
		}
	}
	b.ReportMetric(float64(len(spins)), "trials")
	median := func(searches []search) search {
		if slices.ContainsFunc(searches, func(s search) bool { return !s.finished }) {
			b.Fatalf("a search was cut off: %+v", searches)
		}
		slices.SortFunc(searches, func(a, b search) int { return cmp.Compare(a.wall, b.wall) })
		return searches[len(searches)/2]
	}
	return median(spins), median(checks)
}

func report(b *testing.B, pan verifier, theirs, ours search) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(pan.compileTime.Seconds(), "spin-compile-s")
	for prefix, s := range map[string]search{"spin-": theirs, "": ours} {
		b.ReportMetric(s.states, prefix+"states")
		b.ReportMetric(s.wall.Seconds(), prefix+"s")
		b.ReportMetric(s.cpu.Seconds(), prefix+"cpu-s")
		b.ReportMetric(s.mebibytes, prefix+"MiB")
	}
}

func bit(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
