package quorum_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/internal/cluster/memory"
	"github.com/hustings/hustings/internal/cluster/quorum"
	"github.com/hustings/hustings/status"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ttl = driver.DefaultTTL

// trio is three nodes in a synctest bubble, whose disks and clocks a test can upset.
type trio struct {
	network *memory.Network
	configs map[string]quorum.Config
	nodes   map[string]*hustings.Node
	disk    atomic.Pointer[func() error]
	writes  atomic.Int64
	slept   atomic.Int64 // time that Go's timers know nothing of
}

func startTrio(t *testing.T, adjust func(*quorum.Config)) *trio {
	c, now := &trio{network: memory.NewNetwork(), configs: map[string]quorum.Config{}, nodes: map[string]*hustings.Node{}}, clock.Go()
	c.setDisk(func() error { return nil })
	for _, name := range []string{"a", "b", "c"} {
		disk := &memory.Disk{BeforeWrite: func() error {
			c.writes.Add(1)
			return (*c.disk.Load())()
		}}
		config := quorum.Config{
			Peers: memory.Peers("a", "b", "c"), DataDir: name, OpenDisk: disk.Open, Connect: c.network.Connect,
			Member: driver.Member{
				Name: name, Logger: slog.New(slog.DiscardHandler),
				Clock: func() time.Duration { return now() + time.Duration(c.slept.Load()) },
			},
		}
		if adjust != nil {
			adjust(&config)
		}
		c.configs[name] = config
		c.start(t, name)
	}
	return c
}

func (c *trio) start(t *testing.T, name string) {
	arbiter, err := quorum.Start(c.configs[name])
	if err != nil {
		t.Fatal(err)
	}
	started, err := hustings.Open(arbiter)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = started.Close() })
	c.nodes[name] = started
}

// setDisk sets what happens before each write.
func (c *trio) setDisk(before func() error) { c.disk.Store(&before) }

// campaigner is an election whose work does nothing but show its lease.
type campaigner struct {
	*hustings.Election
	tenure atomic.Pointer[hustings.Tenure]
}

// Term returns the lease whose work is running, or nil.
func (c *campaigner) Term() hustings.Lease {
	if tenure := c.tenure.Load(); tenure != nil {
		return tenure.Lease()
	}
	return nil
}

func (c *trio) lead(t *testing.T, name, election string) *campaigner {
	joined, err := c.nodes[name].Election(election)
	if err != nil {
		t.Fatal(err)
	}
	running := &campaigner{Election: joined}
	go func() {
		_ = joined.Lead(t.Context(), func(ctx context.Context, tenure hustings.Tenure) error {
			running.tenure.Store(&tenure)
			defer running.tenure.Store(nil)
			<-ctx.Done()
			return nil
		})
	}()
	return running
}

func TestLeaderWokenFromSuspendFirstSaysThatItDoesNotLead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startTrio(t, nil)
		election := c.lead(t, "a", "job")
		time.Sleep(2*ttl + time.Millisecond)
		term := election.Term()
		c.slept.Add(int64(3 * ttl))
		if report := election.Status(); report.IsLeader || report.Leader != nil || term.Remaining() > 0 {
			t.Errorf("before any timer has fired, it reports %+v", report)
		}
		time.Sleep(ttl / 10)
		if term.Cause() == nil {
			t.Error("its work was not told to stop within a beat")
		}
	})
}

func TestAThousandElectionsFailOverInAFewWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startTrio(t, nil)
		c.setDisk(func() error { time.Sleep(5 * time.Millisecond); return nil })
		var standbys []*campaigner
		for i := range 1000 {
			c.lead(t, "a", fmt.Sprint(i))
			standbys = append(standbys, c.lead(t, "b", fmt.Sprint(i)))
		}
		time.Sleep(ttl + ttl/4)
		c.writes.Store(0)
		c.network.Unplug("a")
		time.Sleep(ttl + ttl/10)
		for _, standby := range standbys {
			if standby.Term() == nil {
				t.Fatalf("election %s: %s", standby.Name(), standby.Status().Reason)
			}
		}
		if writes := c.writes.Load(); writes > 10 {
			t.Errorf("%d writes", writes)
		}
	})
}

type lineCounter struct {
	sync.Mutex
	lines []string
}

func (l *lineCounter) Write(line []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	l.lines = append(l.lines, string(line))
	return len(line), nil
}

func (l *lineCounter) take() (lines []string) {
	l.Lock()
	defer l.Unlock()
	lines, l.lines = l.lines, nil
	return lines
}

func TestSteadyClusterLogsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log lineCounter
		c := startTrio(t, func(config *quorum.Config) { config.Logger = slog.New(slog.NewTextHandler(&log, nil)) })
		c.lead(t, "a", "job")
		c.lead(t, "b", "job")
		time.Sleep(2 * ttl)
		if lines := log.take(); len(lines) != 3 {
			t.Errorf("want a line for the election and one from each member that saw it, got %q", lines)
		}
		time.Sleep(20 * ttl)
		if lines := log.take(); len(lines) > 0 {
			t.Errorf("while idle: %q", lines)
		}
	})
}

func TestBadDiskShowsBeforeItMattersAndStopsNoFailover(t *testing.T) {
	for words, fault := range map[string]func(mended <-chan struct{}) error{
		"has stalled":          func(mended <-chan struct{}) error { <-mended; return nil },
		syscall.ENOSPC.Error(): func(<-chan struct{}) error { return syscall.ENOSPC },
	} {
		synctest.Test(t, func(t *testing.T) {
			c, mended := startTrio(t, nil), make(chan struct{})
			sitting, standby := c.lead(t, "a", "job"), c.lead(t, "b", "job")
			time.Sleep(2 * ttl)
			term := sitting.Term()

			c.setDisk(func() error { return fault(mended) })
			time.Sleep(10 * ttl)
			if report := standby.Status(); sitting.Term() != term || report.Ready || !strings.Contains(fmt.Sprint(report.Warnings), words) {
				t.Errorf("want the same leader, not ready, and a warning with %q; got %+v", words, report)
			}
			c.network.Unplug("a")
			if time.Sleep(ttl + ttl/10); standby.Term() == nil {
				t.Errorf("nobody took over: %s", standby.Status().Reason)
			}

			c.setDisk(func() error { return nil })
			close(mended)
			time.Sleep(ttl)
			if report := standby.Status(); !report.IsLeader || !report.Ready {
				t.Errorf("once the disk is mended: %+v", report)
			}
		})
	}
}

func TestSlowDisksElectALeaderAndAddNothingToAHandover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startTrio(t, nil)
		c.setDisk(func() error { time.Sleep(550 * time.Millisecond); return nil })
		first, second := c.lead(t, "a", "job"), c.lead(t, "b", "job")
		if time.Sleep(2 * ttl); first.Term() == nil {
			t.Fatal(first.Status().Reason)
		}
		first.Resign()
		if time.Sleep(time.Millisecond); second.Term() == nil {
			t.Error(second.Status().Reason)
		}
	})
}

func TestMemberWithALongerTTLShowsTheLeadersLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startTrio(t, func(config *quorum.Config) {
			if config.Name == "c" {
				config.TTL = 5 * ttl
			}
		})
		c.lead(t, "a", "job")
		c.lead(t, "b", "job")
		long := c.lead(t, "c", "job")
		time.Sleep(6 * ttl)
		c.network.Unplug("a")
		for range 40 {
			time.Sleep(ttl / 20)
			report := long.Status()
			leaders := slices.DeleteFunc(report.Members, func(m status.Member) bool { return m.Role != status.Leader })
			if len(leaders) > 1 || report.Leader != nil && (report.TTLMs != 2000 || report.LeaseLeftMs > 2000) {
				t.Fatalf("%d leaders in %+v", len(leaders), report)
			}
		}
		if report := long.Status(); *report.Leader != "b" || !strings.Contains(report.Terms.Note, "c: a,b,c with a TTL of 10s") {
			t.Errorf("want b to lead, and a note of c's TTL; got %+v and %+v", report, report.Terms)
		}
	})
}

func TestFinishedElectionsFreeTheirRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const room = 5
		c := startTrio(t, func(config *quorum.Config) { config.Capacity = room })
		time.Sleep(2 * ttl)
		var running []*campaigner
		for i := range 20 * room {
			if len(running) == room {
				if _, err := c.nodes["a"].Election("one-more"); !errors.Is(err, driver.ErrConfig) {
					t.Fatalf("one election too many: %v", err)
				}
				_, running = running[0].Close(), running[1:]
			}
			running = append(running, c.lead(t, "a", fmt.Sprint(i)))
			if time.Sleep(ttl / 100); running[len(running)-1].Term() == nil {
				t.Fatalf("election %d: %s", i, running[len(running)-1].Status().Reason)
			}
		}

		newcomer := c.lead(t, "b", "late")
		time.Sleep(ttl)
		if report := newcomer.Status(); report.Leader != nil || !strings.Contains(report.Reason, "no room") {
			t.Errorf("past the voters' limit: %+v", report)
		}
		_ = running[0].Close()
		if time.Sleep(ttl); newcomer.Term() == nil || running[1].Term() == nil {
			t.Errorf("once there is room: %s", newcomer.Status().Reason)
		}
	})
}
