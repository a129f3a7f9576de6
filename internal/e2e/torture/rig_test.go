//go:build linux && netns

package torture

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

const (
	size     = 5
	diskSize = 256 << 10
)

var names = []string{"a", "b", "c", "d", "e"}

// rig is a cluster, and the faults that it is under.
type rig struct {
	*testcluster.Cluster
	t        *testing.T
	members  []*local.Member
	network  *network
	ledger   ledger
	logs     []*logPipe
	job      job
	operator *operator

	clock  time.Duration // the schedule's, which stands still during a wait for a leader
	active []*fault      // the first to end is first

	tallies            map[*kind]*tally
	faults, overlapped int
	calms              int
	worstStall         func() time.Duration
}

// fault is a blow that has been struck.
type fault struct {
	blow
	until time.Duration
	mend  mend
}

type tally struct{ struck, atLeader, felt int }

func newRig(t *testing.T, seed uint64, job job) *rig {
	r := &rig{t: t, job: job, network: newNetwork(t, seed), tallies: map[*kind]*tally{}}
	for i := range kinds {
		r.tallies[&kinds[i]] = &tally{}
	}
	disks := t.TempDir()
	r.Cluster = testcluster.New(quiet{t}, local.Spec{Size: size, TTL: *ttl, Flags: append(job.flags, "--stop-timeout", ttls(0.5).String())})
	r.members = r.Members()
	var err error
	r.ledger, err = openLedger(filepath.Join(t.ArtifactDir(), "ledger"))
	r.Must(err)
	t.Cleanup(func() { r.ledger.Close() })
	for i, m := range r.members {
		mount := filepath.Join(disks, m.Name)
		r.Must(os.Mkdir(mount, 0o700))
		r.Must(unix.Mount("torture", mount, "tmpfs", 0, fmt.Sprint("size=", diskSize)))
		t.Cleanup(func() { r.Must(unix.Unmount(mount, unix.MNT_DETACH)) })
		m.Address, m.HTTP, m.DataDir = address(i)+":7400", address(i)+":7401", filepath.Join(mount, "data")
		r.logs = append(r.logs, r.newLogPipe(m.Name))
		m.Prefix = []string{"ip", "netns", "exec", r.network.namespaces[i], "sh", "-c", `exec "$@" 2>"$0"`, r.logs[i].path}
		m.Verb, m.Command = job.verb, workCommand(r.Spec.Binary, r.ledger.Name())
	}
	r.operator = newOperator(r)
	r.worstStall = r.watchForStalls()
	r.Must(r.StartAll())
	r.declare()
	r.calm(nil)
	r.operator.backUp()
	return r
}

// quiet drops the members' last words: a violation comes with those of its time.
type quiet struct{ testing.TB }

func (quiet) Logf(string, ...any) {}

func (r *rig) note(format string, arguments ...any) {
	r.Must(r.ledger.add("note", fmt.Sprintf(format, arguments...)))
}

// declare tells the judge what is broken, beside some members that are about to be.
func (r *rig) declare(members ...string) {
	broken := append(r.network.broken(), members...)
	for _, f := range r.active {
		if f.kind.breaks != nothing {
			broken = append(broken, names[f.victim()])
		}
	}
	for _, m := range r.members {
		if len(m.Voters) == 0 { // it has joined, and is of no use to a majority
			broken = append(broken, m.Name)
		}
	}
	slices.Sort(broken)
	r.Must(r.ledger.add("broken", strings.Join(slices.Compact(broken), " ")))
}

// leader returns the member that is at work, or -1.
func (r *rig) leader() int {
	name, at, err := r.ledger.lastWork(r.job.keys[0])
	r.Must(err)
	if now()-at > ttls(0.1)+r.job.rest {
		return -1
	}
	return slices.Index(names, name)
}

func (r *rig) play(next round) {
	for _, b := range next.storm {
		r.pass(b.after)
		r.strike(b)
	}
	r.pass(next.last)
	r.calm(r.operator.quorum(next.order))
	if next.finish {
		r.operator.finish()
	}
}

// pass lets the schedule's time go by, and mends the faults that end in it.
func (r *rig) pass(span time.Duration) {
	for end := r.clock + span; r.clock < end; {
		next := end
		if len(r.active) > 0 {
			next = min(end, r.active[0].until)
		}
		time.Sleep(next - r.clock)
		r.clock = next
		r.mend(func(f *fault) bool { return f.until <= next })
	}
}

func (r *rig) strike(b blow) {
	r.checkAlive()
	if b.aimed && b.patient {
		r.eventually(ttls(1.5), func() bool { return r.leader() >= 0 })
	}
	leader := r.leader()
	if b.aimed && leader >= 0 {
		b.aimAt(leader)
	}
	r.mend(func(f *fault) bool {
		return b.kind.breaks != nothing && f.kind.breaks == b.kind.breaks && f.victim() == b.victim()
	})
	r.faults++
	r.tallies[b.kind].struck++
	if b.victim() == leader {
		r.tallies[b.kind].atLeader++
	}
	if len(r.active) > 0 {
		r.overlapped++
	}
	r.note("begin %s at %s (variant %d, strength %.2f)", b.kind.name, names[b.victim()], b.variant, b.strength)
	r.active = append(r.active, &fault{b, r.clock + b.hold, b.kind.begin(r, b)})
	slices.SortStableFunc(r.active, func(a, b *fault) int { return cmp.Compare(a.until, b.until) })
	r.declare()
}

func (r *rig) mend(chosen func(*fault) bool) {
	for i := slices.IndexFunc(r.active, chosen); i >= 0; i = slices.IndexFunc(r.active, chosen) {
		f := r.active[i]
		if f.mend() {
			r.tallies[f.kind].felt++
		}
		r.active = slices.Delete(r.active, i, i+1)
		r.note("end %s at %s", f.kind.name, names[f.victim()])
		r.declare()
	}
}

// calm mends a majority, and waits for work under a lease that was won or renewed
// since. Whether that came in time is for the judge to say.
func (r *rig) calm(majority []int) {
	r.mend(func(f *fault) bool { return f.kind.breaks != nothing && slices.Contains(majority, f.victim()) })
	r.network.connect(majority)
	r.declare()
	r.calms++
	r.note("calm")
	earlierLeasesEnd := now() + *ttl
	led := func() bool {
		return !slices.ContainsFunc(r.job.keys, func(key string) bool {
			_, at, err := r.ledger.lastWork(key)
			r.Must(err)
			return at <= earlierLeasesEnd
		})
	}
	if !r.eventually(*ttl+bound(), led) {
		r.noteStatuses()
		r.eventually(bound(), led)
	}
}

// finish mends everything, and ends the log while a leader is at work.
func (r *rig) finish() {
	r.operator.finish()
	r.checkAlive()
	r.note("finished")
	r.Must(r.ledger.add("broken", strings.Join(names, " ")))
	for _, m := range r.members {
		r.Must(m.Stop(r.Context()))
	}
}

// checkAlive fails if a member has ended by itself, which no fault should cause.
func (r *rig) checkAlive() {
	for i, m := range r.members {
		struck := slices.ContainsFunc(r.active, func(f *fault) bool { return f.kind.breaks == processes && f.victim() == i })
		if !struck && m.State() == local.Down {
			r.t.Fatalf("%s ended by itself:\n%s", m.Name, r.story(now()))
		}
	}
}

func (r *rig) noteStatuses() {
	for _, m := range r.members {
		ctx, cancel := context.WithTimeout(r.t.Context(), ttls(0.2))
		report, err := m.Status(ctx)
		cancel()
		r.note("%s says %q of %+v and %+v (%v)", m.Name, report.Reason, report.Terms, report.Members, err)
	}
}

// eventually polls for what gives no signal.
func (r *rig) eventually(limit time.Duration, holds func() bool) bool {
	for end, again := now()+limit, time.Tick(10*time.Millisecond); !holds(); <-again {
		if now() > end {
			return false
		}
	}
	return true
}

// watchForStalls notes when the machine keeps this process waiting. That excuses
// nothing, but tells a starved run from a defect. The result ends the watch.
func (r *rig) watchForStalls() (worst func() time.Duration) {
	const interval = 10 * time.Millisecond
	ctx, stop := context.WithCancel(r.t.Context())
	result := make(chan time.Duration, 1)
	go func() {
		var longest time.Duration
		for ctx.Err() == nil {
			due := now() + interval
			time.Sleep(interval)
			late := now() - due
			if longest = max(longest, late); late > ttls(0.05) {
				_ = r.ledger.add("note", fmt.Sprint("the machine stalled for ", late)) // any failure shows in the next note
			}
		}
		result <- longest
	}()
	return sync.OnceValue(func() time.Duration {
		stop()
		return <-result
	})
}
