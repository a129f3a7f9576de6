package transport

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// voter is the configuration of a member that has no peers, and admits guests.
func (n *network) voter(t *testing.T, name string) Config {
	config := n.config(t, name, name+":1")
	config.Peers, config.MaxGuests = map[string]string{name: name + ":1"}, DefaultMaxGuests
	return config
}

func (n *network) joiner(name string, seeds ...string) Config {
	return Config{
		Cluster: "test", Name: name, Seeds: seeds, Dial: n.dial, Silence: silence,
		Expand: func(_ context.Context, address string) ([]string, error) { return []string{address}, nil },
	}
}

func (m *member) remembered() int {
	m.Mesh.mutex.RLock()
	defer m.Mesh.mutex.RUnlock()
	return len(m.peers)
}

func (m *member) linked() string {
	var names []string
	for _, l := range m.Links() {
		if l.Up {
			names = append(names, l.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestAMemberJoinsThroughSeedsAndFallsBackOnThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{}
		a, b := startBeating(t, n.voter(t, "a")), startBeating(t, n.voter(t, "b"))
		var records []string
		config := n.joiner("j", "voters:1")
		config.Expand = func(context.Context, string) (addresses []string, err error) {
			if n.set(func() { addresses = records }); addresses == nil {
				err = &net.DNSError{Name: "voters"}
			}
			return addresses, err
		}
		j := startBeating(t, config)
		expect := func(want string) {
			t.Helper()
			if time.Sleep(3 * silence); j.linked() != want {
				t.Fatalf("want links to %q, have %+v", want, j.Links())
			}
		}
		expect("")
		if l := j.link(""); l.Address != "voters:1" || l.Cause != "the name voters does not resolve" || j.logged("cannot join") != 1 {
			t.Errorf("seed = %+v, log:\n%s", l, &j.log)
		}
		n.set(func() { records = []string{"a:1", "dead:1", "b:1"} })
		expect("a b")
		if l := a.link("j"); !l.Guest || !l.Up || j.Addr() != nil {
			t.Errorf("at a: %+v", l)
		}

		c := startBeating(t, n.voter(t, "c"))
		startBeating(t, n.voter(t, "d"))
		j.SetPeers(map[string]string{"a": "a:1", "b": "b:1", "c": "c:1"})
		n.set(func() { records = []string{"d:1"} })
		expect("a b c")
		for _, voter := range []*member{a, b, c} {
			_ = voter.Close()
		}
		expect("d")
	})
}

func TestSetPeersChangesWhomToDial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{}
		a, b := startBeating(t, n.voter(t, "a")), startBeating(t, n.voter(t, "b"))
		for address, cause := range map[string]string{"old:1": "the name old does not resolve", "nonsense": "is not HOST:PORT"} {
			a.SetPeers(map[string]string{"a": "a:1", "b": address, "not a name": "b:1"})
			if time.Sleep(silence); len(a.Links()) != 1 || !strings.Contains(a.link("b").Cause, cause) {
				t.Errorf("links = %+v", a.Links())
			}
		}
		a.SetPeers(map[string]string{"b": "b:1"})
		converseWithin(t, silence/8, a, b)
		a.SetPeers(nil)
		converseWithin(t, silence/8, a, b)
		n.reset()
		if time.Sleep(3 * silence); a.remembered()+b.remembered() != 0 {
			t.Errorf("links = %+v and %+v", a.Links(), b.Links())
		}
	})
}

func TestALearntAddressMustBeLoopbackWithoutCredentials(t *testing.T) {
	a := start(t, configs(t, "a")[0])
	// The unspecified address leads to this machine, yet is not loopback.
	a.SetPeers(map[string]string{"b": strings.Replace(listen(t).Addr().String(), "127.0.0.1", "0.0.0.0", 1)})
	eventually(t, "a says so", func() bool { return a.link("b").Cause == ErrNotLoopback.Error() })
}

func TestAGuestHasAnyNameUntilItIsListed(t *testing.T) {
	ca := issue(nil, "ca", time.Hour)
	config := configs(t, "a")[0]
	config.Credentials = certified(t, ca, "a")
	a := start(t, config)
	j := start(t, Config{
		Cluster: "test", Name: "j", Seeds: []string{a.Addr().String()}, Silence: time.Second / 4, Credentials: certified(t, ca, "workers"),
	})
	converse(t, a, j)
	a.SetPeers(map[string]string{"j": listen(t).Addr().String()})
	eventually(t, "its certificate is refused", func() bool {
		l := a.link("j")
		return !l.Up && strings.Contains(l.Cause, "the certificate of j has neither")
	})
}

func TestGuestsAreLimitedAndForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{}
		config := n.config(t, "a", "a:1")
		config.MaxGuests, config.Awaited = 2, []string{"b"}
		a, stays := startBeating(t, config), startBeating(t, n.joiner("stays", "a:1"))
		for i := range 70 {
			guest := startBeating(t, n.joiner(fmt.Sprint("guest", i), "a:1"))
			converseWithin(t, silence/8, a, guest)
			_ = guest.Close()
			time.Sleep(2 * guestLinkCost)
		}
		if a.remembered() != 2 || a.logged("\n") != 0 {
			t.Errorf("%d peers are remembered, and the log is:\n%s", a.remembered(), &a.log)
		}

		converse(t, a, startBeating(t, n.joiner("last", "a:1")))
		late := startBeating(t, n.joiner("late", "a:1"))
		time.Sleep(silence)
		if l := late.link(""); !l.Refused || l.Cause != "a is full: 2 members have joined it, which is its limit" {
			t.Errorf("at the newcomer: %+v", l)
		}
		converse(t, a, startBeating(t, n.config(t, "b", "b:1")))
		converse(t, a, stays)
	})
}

func TestAGuestThatFloodsIsSlowedAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{}
		var flood, calm atomic.Int64
		config := n.voter(t, "a")
		config.Receive = func(from string, _ uint64, frame []byte) error {
			map[string]*atomic.Int64{"flood": &flood, "calm": &calm}[from].Add(int64(len(frame)))
			return nil
		}
		a := startBeating(t, config)
		loud, quiet := startBeating(t, n.joiner("flood", "a:1")), startBeating(t, n.joiner("calm", "a:1"))
		time.Sleep(silence)
		for range 20_000 {
			loud.Send("a", []byte{1})
		}
		time.Sleep(time.Second)
		quiet.Send("a", []byte{1})
		if synctest.Wait(); flood.Load() > 8100 || calm.Load() != 1 {
			t.Errorf("in a second, %d frames of the flood arrived and %d of the other's 1", flood.Load(), calm.Load())
		}
		time.Sleep(4 * time.Second)
		if _, changes := a.history(); flood.Load() != 20_000 || len(changes) != 2 {
			t.Errorf("%d frames arrived, and changes = %q", flood.Load(), changes)
		}
	})
}

func TestAGuestThatReconnectsInALoopIsSlowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{}
		a := startBeating(t, n.voter(t, "a"))
		began := time.Now()
		for range 11 {
			guest := start(t, n.joiner("loop", "a:1"))
			converse(t, a, guest)
			_ = guest.Close()
			synctest.Wait()
		}
		if took := time.Since(began); took < 10*guestLinkCost {
			t.Errorf("11 links took %v", took)
		}
		converseWithin(t, silence/8, a, start(t, n.joiner("other", "a:1")))
	})
}

func TestMembersThatJoinDoNotStormARestartedVoter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const crowd = 50
		n := &network{}
		a := startBeating(t, n.voter(t, "a"))
		var mutex sync.Mutex
		dials := map[time.Time]int{}
		for i := range crowd {
			config := n.joiner(fmt.Sprint("j", i), "unused:1")
			config.Peers = map[string]string{"a": "a:1"}
			config.Dial = func(ctx context.Context, address string) (net.Conn, error) {
				mutex.Lock()
				if address == "a:1" {
					dials[time.Now().Truncate(silence/16)]++
				}
				mutex.Unlock()
				return n.dial(ctx, address)
			}
			startBeating(t, config)
		}
		time.Sleep(silence)
		mutex.Lock()
		clear(dials)
		mutex.Unlock()
		_ = a.Close()
		time.Sleep(2 * silence)
		back := time.Now()
		a = startBeating(t, n.voter(t, "a"))
		time.Sleep(silence)
		mutex.Lock()
		defer mutex.Unlock()
		var total int
		for at, count := range dials {
			if total += count; at.After(back) && count > crowd/2 {
				t.Errorf("%d dials came at once", count)
			}
		}
		// At the voters' pace, each would have dialled 32 times.
		if len(a.Links()) != crowd || total > 12*crowd {
			t.Errorf("%d are back, after %d dials", len(a.Links()), total)
		}
	})
}

func TestAMemberThatJoinsLeavesASlowHandshakeAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{heldUntil: time.Now().Add(20 * silence)}
		a, config := startBeating(t, n.voter(t, "a")), n.joiner("j", "unused:1")
		config.Peers = map[string]string{"a": "a:1"}
		converse(t, a, startBeating(t, config))
		n.set(func() {
			if connections := len(n.conns) / 2; connections != 1 {
				t.Errorf("it made %d connections", connections)
			}
		})
	})
}

func TestAnAddressThatDoesNotAnswerIsShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{}
		moved := n.config(t, "b", "b:2")
		moved.Peers["b"] = "b:2"
		_ = n.config(t, "b", "b:1").Listener.Close()
		a, b := startBeating(t, n.config(t, "a", "a:1")), startBeating(t, moved)
		time.Sleep(2 * silence)
		if l := a.link("b"); !l.Up || l.AddressFault != "connection refused" || l.OwnAddress != "b:2" || b.link("a").AddressFault != "" {
			t.Errorf("links = %+v and %+v", l, b.link("a"))
		}
		a.SetPeers(map[string]string{"b": "b:2"})
		time.Sleep(2 * silence)
		if _, changes := a.history(); a.link("b").AddressFault != "" || len(changes) != 1 {
			t.Errorf("once it is corrected: %+v, changes = %q", a.link("b"), changes)
		}
	})
}

func TestExpand(t *testing.T) {
	if got, err := Expand(t.Context(), "localhost:7400"); err != nil || !slices.Contains(got, "127.0.0.1:7400") {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := Expand(t.Context(), "[::1]:7400"); err != nil || !slices.Equal(got, []string{"[::1]:7400"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

// BenchmarkGuests measures a frame from a guest and its answer, at both ends together.
func BenchmarkGuests(b *testing.B) {
	for _, guests := range []int{50, 500, 2000} {
		b.Run(fmt.Sprint(guests), func(b *testing.B) {
			var voter atomic.Pointer[Mesh]
			var waiting sync.WaitGroup
			config := Config{
				Cluster: "test", Name: "a", Peers: map[string]string{"a": "127.0.0.1:1"}, Listen: "127.0.0.1:0",
				Silence: patience, MaxGuests: DefaultMaxGuests,
				Receive: func(from string, _ uint64, frame []byte) error { voter.Load().Send(from, frame); return nil },
			}
			voter.Store(must(Start(config)))
			defer voter.Load().Close()
			var all []*Mesh
			for i := range guests {
				up := make(chan struct{}, 1)
				all = append(all, must(Start(Config{
					Cluster: "test", Name: fmt.Sprint(i), Seeds: []string{voter.Load().Addr().String()}, Silence: patience,
					Changed: func(string, bool) { signal(up) },
					Receive: func(string, uint64, []byte) error { waiting.Done(); return nil },
				})))
				defer all[i].Close()
				<-up
			}
			frame := make([]byte, 64)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				waiting.Add(1)
				if all[i%guests].Send("a", frame); i%guests == guests-1 {
					waiting.Wait()
				}
			}
			waiting.Wait()
		})
	}
}
