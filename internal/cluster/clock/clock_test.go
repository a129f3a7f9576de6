package clock

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

// host is a machine on which anything may happen before each reading of a clock.
type host struct {
	boot, monotonic, raw time.Duration
	truth                time.Duration // raw, plus what boot is ahead of monotonic
	slew                 time.Duration // in thousandths
	meanwhile            func()
}

func (h *host) run(d time.Duration) {
	slewed := d + d*h.slew/1000
	h.boot, h.monotonic, h.raw, h.truth = h.boot+slewed, h.monotonic+slewed, h.raw+d, h.truth+d
}

func (h *host) suspend(d time.Duration) { h.boot, h.truth = h.boot+d, h.truth+d }

func (h *host) reader(value *time.Duration) Clock {
	return func() time.Duration {
		if h.meanwhile != nil {
			h.meanwhile()
		}
		return *value
	}
}

func (h *host) process() Clock {
	return newUnslewed(h.reader(&h.boot), h.reader(&h.monotonic), h.reader(&h.raw)).now
}

func drawHost(t *rapid.T) *host {
	h := &host{slew: time.Duration(rapid.IntRange(-101, 101).Draw(t, "slew"))}
	h.run(24 * time.Hour)
	h.suspend(time.Duration(rapid.IntRange(-10, 10).Draw(t, "namespace offset")) * time.Hour)
	h.meanwhile = func() {
		h.run(time.Duration(rapid.IntRange(0, 5000).Draw(t, "pause")) * time.Millisecond)
		h.suspend(rapid.SampledFrom([]time.Duration{0, 0, 0, time.Second, time.Hour}).Draw(t, "suspend"))
	}
	return h
}

func TestSlewIsLeftOutAndSuspendIsCounted(t *testing.T) {
	for _, slew := range []time.Duration{-100, 0, 100} {
		h := &host{slew: slew, boot: -time.Minute}
		now := h.process()
		began := now()
		h.run(10 * time.Second)
		h.suspend(5 * time.Second)
		h.run(time.Second)
		if got := now() - began; got != 16*time.Second {
			t.Errorf("at a slew of %d in 1000, 16s were measured as %v", slew, got)
		}
	}
}

func TestEveryProcessReadsAMomentOfItsCallAndNeverGoesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := drawHost(t)
		processes, last := []Clock{h.process(), h.process()}, []time.Duration{0, 0}
		for range 20 {
			which := rapid.IntRange(0, 1).Draw(t, "process")
			before, monotonic, raw := h.truth, h.monotonic, h.raw
			got := processes[which]()
			// A pause within the call is taken off at the slewed rate.
			before -= max(0, (h.monotonic-monotonic)-(h.raw-raw))
			if got < before || got > h.truth || got < last[which] {
				t.Fatalf("read %v between %v and %v, after %v", got, before, h.truth, last[which])
			}
			last[which] = got
		}
	})
}

func TestAConvertedDeadlineIsNeverLate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := drawHost(t)
		deadline := h.truth + time.Duration(rapid.IntRange(-10, 3600).Draw(t, "left"))*time.Second
		converted := convert(deadline, h.reader(&h.boot), h.reader(&h.truth))
		h.run(max(0, deadline-h.truth))
		if h.boot < converted {
			t.Fatalf("at the deadline, the converted one is %v away", converted-h.boot)
		}
	})
}

func TestBoottimeKeepsMostOfTheWait(t *testing.T) {
	before := boottime()
	if got := Boottime(System()+9*time.Hour) - before; (got - 8*time.Hour).Abs() > time.Minute {
		t.Errorf("9h became %v", got)
	}
}

func TestSystemAllocatesNothing(t *testing.T) {
	if allocations := testing.AllocsPerRun(100, func() { System() }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkSystem(b *testing.B) {
	for name, read := range map[string]Clock{"System": System, "one reading": boottime} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				read()
			}
		})
	}
}
