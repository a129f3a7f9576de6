package simulator

import (
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/trace"
)

// later stands in for the heartbeats with which real processes would watch their
// leader, and divides a run into its elections.
type later struct {
	notices  bool // the processes are Noticers
	scripted bool // the faults say who notices a crashed leader
	awaited  int  // how many timeouts for a crashed leader are running
	changes  int  // crashes and recoveries after the start

	roused    map[int]int // by node: changes, when it was last found adrift
	elections []*period
}

// A period is one election: it begins when all is quiet, and lasts until all is again.
type period struct {
	began      election.Time
	before     int64 // election messages sent by then
	initiators []election.ID
	dead       []election.ID
	disturbed  bool // by a fault in its course, which excuses the bounds

	over      bool
	cutShort  bool // it ended without agreement, so the next has its work to finish
	messages  int64
	decidedAt election.Time
	leaders   []election.ID
}

func (r *run) current() *period { return r.later.elections[len(r.later.elections)-1] }

// begin returns the election that is running, or a new one if none is.
func (r *run) begin() *period {
	if r.current().over {
		outcome := r.outcome()
		r.later.elections = append(r.later.elections, &period{
			began: r.engine.Now(), before: r.engine.Sent(election.ClassElection),
			initiators: r.Leaders(outcome), // a leader that is challenged stands again
			dead:       r.Dead(outcome),
			disturbed:  r.current().cutShort,
		})
	}
	return r.current()
}

func (r *run) end() {
	if p := r.current(); !p.over {
		outcome := r.outcome()
		p.over, p.decidedAt, p.leaders = true, max(r.decidedAt, p.began), r.Leaders(outcome)
		p.cutShort = p.disturbed && len(r.Judge(outcome)) > 0
		p.messages = r.engine.Sent(election.ClassElection) - p.before
	}
}

func (r *run) afterCrash(node int) {
	p, id := r.current(), r.IDs[node]
	if r.engine.Now() == 0 {
		p.dead = append(p.dead, id)
		return
	}
	p.disturbed = p.disturbed || !p.over
	r.later.changes++
	for follower := range r.IDs {
		if r.engine.Decision(follower) == id {
			r.watchLeader(follower, id)
		}
	}
}

// afterRecovery excuses the bounds, which leave out the cost of catching up.
func (r *run) afterRecovery() {
	r.begin().disturbed = true
	r.later.changes++
}

// watchLeader has a node notice, after a timeout, if its leader has crashed.
func (r *run) watchLeader(node int, leader election.ID) {
	position, known := r.Position(leader)
	orphaned := func() bool { return r.engine.Crashed(position) && r.engine.Decision(node) == leader }
	if known && r.later.notices && !r.later.scripted && orphaned() {
		r.noticeLater(node, orphaned)
	}
}

// idle ends an election. If a fault cut it short, one of the processes that it
// left adrift loses patience. Each does so once for each fault, so the run ends.
func (r *run) idle() {
	r.end()
	l := &r.later
	if !l.notices || l.awaited > 0 {
		return
	}
	adrift := r.Adrift(r.outcome())
	if i := slices.IndexFunc(adrift, func(node int) bool { return l.roused[node] < l.changes }); i >= 0 {
		if l.roused == nil {
			l.roused = map[int]int{}
		}
		l.roused[adrift[i]] = l.changes
		r.noticeLater(adrift[i], func() bool { return r.current().over })
	}
}

func (r *run) noticeLater(node int, due func() bool) {
	r.later.awaited++
	r.engine.At(r.engine.Now().Add(instance.NoticeAfter(r.options.maxDelay())), func() {
		r.later.awaited--
		r.notice(node, due)
	})
}

// notice gives a node a step after this tick's deliveries, if it is still due then.
func (r *run) notice(node int, due func() bool) {
	r.engine.Call(node, 0, func(env election.Env) {
		noticer, ok := r.engine.Process(node).(election.Noticer)
		if !ok || !due() {
			return
		}
		p := r.begin()
		if p.disturbed = p.disturbed || p.began != r.engine.Now() || len(r.later.elections) == 1; !p.disturbed {
			p.initiators = append(p.initiators, r.IDs[node])
		}
		if r.recorder != nil {
			r.recorder.Record(trace.Event{Kind: trace.Notice, Tick: r.engine.Now(), Node: node})
		}
		noticer.Notice(env)
	})
}
