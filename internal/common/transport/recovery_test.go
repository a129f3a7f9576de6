package transport

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func linkedPair(t *testing.T) (n *network, a, b *member) {
	n = &network{latency: time.Microsecond} // so that no handshake overtakes the news of a reset
	a, b = startBeating(t, n.config(t, "a", "a:1")), startBeating(t, n.config(t, "b", "b:1"))
	converse(t, a, b)
	time.Sleep(3 * silence)
	return n, a, b
}

func converseWithin(t *testing.T, limit time.Duration, a, b *member) {
	t.Helper()
	began := time.Now()
	converse(t, a, b)
	if took := time.Since(began); took > limit {
		t.Errorf("the link took %v, want at most %v", took, limit)
	}
}

func TestAnIdleLinkStaysUpAndLogsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, a, b := linkedPair(t)
		var before int
		n.set(func() { before = n.dials })
		time.Sleep(100 * silence)
		n.set(func() {
			if n.dials != before {
				t.Errorf("%d dials while the link was up", n.dials-before)
			}
		})
		for _, m := range []*member{a, b} {
			if _, changes := m.history(); countDowns(changes) != 0 || m.logged(`msg="link up"`) != 1 {
				t.Errorf("changes = %q, log:\n%s", changes, &m.log)
			}
		}
	})
}

// A lease survives half a TTL of stall if the link is back within another 0.13
// TTL, which is a third of Silence.
func TestALinkComesBackPromptly(t *testing.T) {
	for name, test := range map[string]struct {
		fault    func(*network, time.Time)
		duration time.Duration
		limit    time.Duration
		downs    int // a silent link is kept while its replacement is dialled
	}{
		"reset":          {func(n *network, _ time.Time) { n.reset() }, 0, silence / 8, 3},
		"stall":          {func(n *network, end time.Time) { n.set(func() { n.heldUntil = end }) }, silence * 5 / 4, silence / 8, 0},
		"black hole":     {func(n *network, end time.Time) { n.set(func() { n.lostUntil = end }) }, silence * 5 / 4, silence / 8, 0},
		"long partition": {func(n *network, end time.Time) { n.set(func() { n.lostUntil = end }) }, 7 * time.Second, silence * 5 / 8, 3},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n, a, b := linkedPair(t)
				for range 3 {
					test.fault(n, time.Now().Add(test.duration))
					time.Sleep(test.duration)
					converseWithin(t, test.limit, a, b)
					time.Sleep(3 * silence)
				}
				if _, changes := a.history(); countDowns(changes) != test.downs {
					t.Errorf("changes = %q", changes)
				}
			})
		})
	}
}

func TestAHandshakeSlowerThanTheDialsStillCompletes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{latency: silence / 3}
		a, b := startBeating(t, n.config(t, "a", "a:1")), startBeating(t, n.config(t, "b", "b:1"))
		converseWithin(t, 4*silence, a, b)
		time.Sleep(3 * silence)
		n.reset()
		converseWithin(t, 4*silence, a, b)
		time.Sleep(10 * silence)
		if _, changes := a.history(); countDowns(changes) != 1 {
			t.Errorf("changes = %q", changes)
		}
	})
}

func TestAPeerWhoseNameDoesNotResolveYetOrMovesIsFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{}
		a := startBeating(t, n.config(t, "a", "a:1"))
		time.Sleep(20 * silence)
		if cause := a.link("b").Cause; cause != "the name b does not resolve" || a.logged("\n") != 1 {
			t.Errorf("cause = %q, log:\n%s", cause, &a.log)
		}
		for range 2 {
			config := n.config(t, "b", "b:1")
			config.Dial = unreachable
			b := startBeating(t, config)
			converseWithin(t, silence, a, b)
			_ = b.Close()
			time.Sleep(silence)
			if l := a.link("b"); l.Up || l.Cause != "connection refused" {
				t.Errorf("link = %+v", l)
			}
		}
	})
}

func TestASecondProcessIsRefusedUntilTheFirstHasGone(t *testing.T) {
	for _, end := range []string{"closed", "silent"} {
		t.Run(end, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n, a, first := linkedPair(t)
				second := startBeating(t, n.config(t, "b", "elsewhere:1"))
				time.Sleep(20 * silence)
				const want = "two live processes are called b"
				if l := a.link("b"); !l.Up || !strings.Contains(l.Cause, want) || a.logged(want) != 1 || a.Refusals()[Duplicate] == 0 {
					t.Errorf("at a: %+v, log:\n%s", l, &a.log)
				}
				if l := second.link("a"); l.Up || !strings.Contains(l.Cause, want) || second.logged(want) != 1 {
					t.Errorf("at the second b: %+v, log:\n%s", l, &second.log)
				}
				converse(t, a, first)
				if end == "silent" {
					n.set(func() { n.lostUntil = time.Now().Add(silence / 2) })
				}
				_ = first.Close()
				converseWithin(t, 2*silence, a, second)
				if l := a.link("b"); l.Cause != "" {
					t.Errorf("afterwards: %+v", l)
				}
			})
		})
	}
}

func TestARefusedMessageDropsTheLinkWithoutFloodingTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{}
		config := n.config(t, "a", "a:1")
		mended := time.Now().Add(20 * silence)
		config.Receive = func(string, uint64, []byte) error {
			if time.Now().Before(mended) {
				return errors.New("nonsense")
			}
			return nil
		}
		a, b := startBeating(t, config), startBeating(t, n.config(t, "b", "b:1"))
		time.Sleep(time.Until(mended))
		ups := a.logged("link up")
		if a.Refusals()[Malformed] < 20 || a.logged("bad message from b: nonsense") == 0 {
			t.Errorf("refusals = %v, log:\n%s", a.Refusals(), &a.log)
		}
		if lines := a.logged("\n") + b.logged("\n"); lines > 20 {
			t.Errorf("%d log lines", lines)
		}
		time.Sleep(3 * silence)
		if !a.link("b").Up || a.logged("link up") != ups+1 {
			t.Errorf("the recovery was not logged:\n%s", &a.log)
		}
	})
}

func TestWithPatienceASlowHandshakeCausesNoSecondDial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{latency: handshakeTimeout / 2}
		crowded := func(name string) *member {
			config := n.config(t, name, name+":1")
			config.Awaited, config.Patience, config.Silence = []string{"a"}, patience, patience
			return start(t, config)
		}
		b, a := crowded("b"), crowded("a")
		time.Sleep(4 * handshakeTimeout)
		n.set(func() {
			if n.dials != 1 || !a.link("b").Up || !b.link("a").Up {
				t.Errorf("after %d dials: %+v and %+v", n.dials, a.link("b"), b.link("a"))
			}
		})
	})
}
