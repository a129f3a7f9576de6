package quorum_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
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
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/cluster/quorum"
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

func TestBadDiskSparesASittingLeaderAndPromisesNothing(t *testing.T) {
	for words, fault := range map[string]func(mended <-chan struct{}) error{
		"has stalled":          func(mended <-chan struct{}) error { <-mended; return nil },
		syscall.ENOSPC.Error(): func(<-chan struct{}) error { return syscall.ENOSPC },
	} {
		synctest.Test(t, func(t *testing.T) {
			c, mended := startTrio(t, nil), make(chan struct{})
			sitting := c.lead(t, "a", "sitting")
			time.Sleep(2 * ttl)
			term := sitting.Term()

			c.setDisk(func() error { return fault(mended) })
			fresh := c.lead(t, "b", "fresh")
			time.Sleep(5 * ttl)
			if sitting.Term() != term || !sitting.Status().IsLeader {
				t.Error("the sitting leader was disturbed")
			}
			if report := fresh.Status(); report.Leader != nil || report.Ready || !strings.Contains(report.Reason, words) {
				t.Errorf("want no leader, not ready, and a reason with %q; got %+v", words, report)
			}

			c.setDisk(func() error { return nil })
			close(mended)
			time.Sleep(ttl)
			if report := fresh.Status(); !report.IsLeader || !report.Ready {
				t.Errorf("once the disk is mended: %+v", report)
			}
		})
	}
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

func TestPeerWithTooLongATTLIsCalledOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startTrio(t, func(config *quorum.Config) {
			if config.Name == "a" {
				config.TTL = 2 * ttl
			}
		})
		long := c.lead(t, "a", "job")
		time.Sleep(3 * ttl)
		if got := long.Status().Reason; !strings.Contains(got, "above the maximum TTL of b, c") {
			t.Errorf("a gives the reason %q", got)
		}
		other := c.lead(t, "b", "job")
		time.Sleep(2 * ttl)
		if report := other.Status(); !report.IsLeader || !strings.Contains(fmt.Sprint(report.Warnings), "a uses a TTL of 4s") {
			t.Errorf("want b to lead and to warn of a; got %+v", report)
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

func TestVoterIsNotReadyWhileItHonoursADeadGrant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startTrio(t, nil)
		c.lead(t, "a", "job")
		c.lead(t, "b", "job")
		time.Sleep(2 * ttl)
		c.network.Unplug("a")
		time.Sleep(2 * ttl)
		_ = c.nodes["a"].Close()
		c.start(t, "a")
		back := c.lead(t, "a", "job")
		time.Sleep(ttl / 2)
		if report := back.Status(); report.Ready || !strings.Contains(report.NotReady, "grant from before") {
			t.Errorf("it would refuse b's renewals, and reports %+v", report)
		}
		time.Sleep(ttl)
		if report := back.Status(); !report.Ready {
			t.Error(report.NotReady)
		}
	})
}

func TestLimitOfElectionsIsCalledOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startTrio(t, nil)
		voter := c.lead(t, "b", "0")
		for i := range protocol.MaxElections {
			if _, err := c.nodes["a"].Election(fmt.Sprint(i)); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := c.nodes["a"].Election("one-more"); !errors.Is(err, driver.ErrConfig) {
			t.Errorf("one election too many: %v", err)
		}
		time.Sleep(ttl / 20)
		if warnings := fmt.Sprint(voter.Status().Warnings); !strings.Contains(warnings, "4096 elections") {
			t.Errorf("b warns only of %s", warnings)
		}
	})
}
