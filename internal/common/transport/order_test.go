package transport

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

var seeds = flag.Int("seeds", 8, "how many random schedules of faults to try")

// A counter sends frames that count from 0 after each Changed, as a caller that
// sends a full account and then changes would. It checks the peer's frames.
type counter struct {
	t    *testing.T
	peer string

	mutex            sync.Mutex
	mesh             *Mesh
	run, sent        int
	heardRun, wanted int // wanted is 0 after a Changed
}

func startCounter(t *testing.T, config Config, peer string) *counter {
	c := &counter{t: t, peer: peer}
	config.Changed, config.Receive = c.changed, c.receive
	mesh := start(t, config).Mesh
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.mesh = mesh
	return c
}

func (c *counter) changed(string, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.run, c.sent, c.wanted = c.run+1, 0, 0
}

func (c *counter) send(padding int) {
	synctest.Wait() // a frame that races with Changed may fall on either side of it
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.mesh.Send(c.peer, append(fmt.Appendf(nil, "%d %d ", c.run, c.sent), make([]byte, padding)...))
	c.sent++
}

func (c *counter) receive(_ string, _ uint64, frame []byte) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var run, number int
	_, err := fmt.Sscanf(string(frame), "%d %d", &run, &number)
	if begins := run > c.heardRun && number == 0; !begins && (run != c.heardRun || number != c.wanted) {
		c.t.Errorf("frame %d.%d came where %d.%d was due", run, number, c.heardRun, c.wanted)
	}
	c.heardRun, c.wanted = run, number+1
	return err
}

func (c *counter) state() (sent, heard [2]int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return [2]int{c.run, c.sent}, [2]int{c.heardRun, c.wanted}
}

func TestFramesArriveInOrderAndEveryGapIsReported(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 0))
				upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
				n := &network{latency: 1 + upTo(silence/4)}
				a, b := startCounter(t, n.config(t, "a", "a:1"), "b"), startCounter(t, n.config(t, "b", "b:1"), "a")
				beat := func(beats int) {
					for range beats {
						a.send(0)
						b.send(0)
						time.Sleep(silence / 5)
					}
				}
				for range 8 {
					switch end := time.Now().Add(upTo(3 * silence)); random.IntN(4) {
					case 0:
						n.reset()
					case 1:
						n.set(func() { n.heldUntil = end })
					case 2:
						n.set(func() { n.lostUntil = end })
					case 3:
						a.send(MaxFrame)
					}
					beat(random.IntN(20))
				}
				beat(60)
				time.Sleep(silence / 2)
				sentByA, heardByA := a.state()
				sentByB, heardByB := b.state()
				if sentByA != heardByB || sentByB != heardByA || sentByA[1] == 0 {
					t.Errorf("a sent %v and b heard %v; b sent %v and a heard %v", sentByA, heardByB, sentByB, heardByA)
				}
			})
		})
	}
}

func TestAFullQueueIsReportedAtBothEnds(t *testing.T) {
	c := configs(t, "a", "b")
	reading := make(chan struct{})
	var sizes []int
	c[1].Dial = unreachable
	c[1].Receive = func(_ string, _ uint64, frame []byte) error {
		<-reading
		sizes = append(sizes, len(frame))
		return nil
	}
	a, b := start(t, c[0]), start(t, c[1])
	eventually(t, "the link is up", func() bool { return a.link("b").Up })
	const frames = 24
	for i := range frames {
		a.Send("b", make([]byte, MaxFrame-i))
	}
	close(reading)
	eventually(t, "both ends know, and the queue is empty", func() bool {
		_, atA := a.history()
		_, atB := b.history()
		return len(atA) > 1 && len(atA) == len(atB) && a.linkTo("b").queue.size() == 0
	})
	if _, changes := b.history(); countDowns(changes) != 0 {
		t.Errorf("changes = %q", changes)
	}
	_ = b.Close()
	if len(sizes) < 2 || len(sizes) == frames || sizes[0] != MaxFrame || sizes[1] != MaxFrame-1 {
		t.Errorf("b got frames of %v bytes", sizes)
	}
}

// A lost packet stalls a distant link for longer than the limit on silence, but
// for less time than a new handshake takes.
func TestASlowLossyLinkLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{latency: silence / 2}
		config := n.config(t, "b", "b:1")
		config.Awaited = []string{"a"}
		a, b := startBeating(t, n.config(t, "a", "a:1")), startBeating(t, config)
		converse(t, a, b)
		for i := range 20 {
			n.set(func() { n.heldUntil = time.Now().Add(2 * silence) })
			time.Sleep(7 * silence / 4)
			if l := a.link("b"); l.Up || l.Cause != "no answer" {
				t.Errorf("while it is silent: %+v", l)
			}
			a.Send("b", fmt.Append(nil, "stalled ", i))
			time.Sleep(3 * silence)
		}
		frames, changes := b.history()
		if got := strings.Count(strings.Join(frames, ""), "stalled"); got != 20 || len(changes) != 1 {
			t.Errorf("%d of 20 frames arrived, and changes = %q", got, changes)
		}
	})
}

// size returns how many bytes wait to be written.
func (q *queue) size() int {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.broken {
		return maxQueued
	}
	return len(q.buffer)
}
