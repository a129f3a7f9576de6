//go:build linux && netns

package torture

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/torture/judge"
	"github.com/hustings/hustings/status"
)

// operator changes its mind about the voters and the TTL, and edits one member at a
// time. It keeps to one assumption of the guarantees: once there are two sets of
// terms to confuse, voters whose memory is lost or old never make a majority. So its
// lists have at least three voters, and it lets just one member forget.
type operator struct {
	*rig
	idle        bool
	directories map[*local.Member]string
	backups     map[*local.Member][]byte

	voters []string // its goal
	ttl    time.Duration

	lists    [][]string // that may be in force
	meddled  bool
	ignorant map[*local.Member]bool
	finished int
}

func newOperator(r *rig) *operator {
	o := &operator{
		rig: r, voters: names, ttl: *ttl, lists: [][]string{names},
		directories: map[*local.Member]string{}, backups: map[*local.Member][]byte{}, ignorant: map[*local.Member]bool{},
	}
	for _, m := range r.members {
		o.directories[m] = m.DataDir
		o.configure(m, false)
	}
	return o
}

// mayForget reports whether a member may lose its memory, or get an old one, and if so notes that it has.
func (o *operator) mayForget(m *local.Member, old bool) bool {
	if (o.meddled || old) && len(o.ignorant) > 0 && (len(o.ignorant) > 1 || !o.ignorant[m]) {
		return false
	}
	o.ignorant[m], o.meddled = true, o.meddled || old
	return true
}

// configure gives a member the operator's goal. One that is not a voter in it keeps its list, or joins.
func (o *operator) configure(m *local.Member, joins bool) {
	m.Flags = slices.Concat(o.Spec.Flags, []string{"--ttl", o.ttl.String()})
	if slices.Contains(o.voters, m.Name) {
		m.Voters, m.DataDir = o.voters, o.directories[m]
		o.enforce(append(o.lists, o.voters))
	} else if joins || len(m.Voters) == 0 {
		var addresses []string
		for _, other := range o.members {
			addresses = append(addresses, other.Address)
		}
		m.Voters, m.DataDir, m.Flags = []string{}, "", append(m.Flags, "--join", strings.Join(addresses, ","))
	}
}

func (o *operator) enforce(lists [][]string) {
	slices.SortFunc(lists, slices.Compare)
	o.lists = slices.CompactFunc(lists, slices.Equal)
	var each []string
	for _, list := range o.lists {
		each = append(each, strings.Join(list, ","))
	}
	o.Must(o.ledger.add("lists", strings.Join(each, " ")))
}

// edit restarts the victim with a new goal, and mostly some others that are running.
func (o *operator) edit(b blow, aim func()) mend {
	if o.idle || len(o.ignorant) > 1 {
		return func() bool { return false }
	}
	aim()
	o.meddled = true
	restart := func(m *local.Member) mend {
		return o.halt(m, unix.SIGTERM, func() bool {
			// The directory of a member that has joined is out of date.
			if len(m.Voters) > 0 || o.mayForget(m, true) {
				o.configure(m, false)
			}
			return true
		})
	}
	for _, index := range b.order[1:][:int(b.strength*size)] {
		if !slices.ContainsFunc(o.active, func(f *fault) bool { return f.kind.breaks == processes && f.victim() == index }) {
			o.declare(names[index])
			restart(o.members[index])()
		}
	}
	return nowOrLater(b, restart(o.members[b.victim()]))
}

func editVoters(r *rig, b blow) mend {
	return r.operator.edit(b, func() {
		r.operator.voters = nil
		for _, index := range slices.Sorted(slices.Values(b.order[:3+b.variant%3])) {
			r.operator.voters = append(r.operator.voters, names[index])
		}
	})
}

func editTTL(r *rig, b blow) mend {
	return r.operator.edit(b, func() {
		if r.operator.ttl == *ttl {
			r.operator.ttl = ttls(0.7)
		} else {
			r.operator.ttl = *ttl
		}
	})
}

// restartRestored puts back the state that a member had when this last befell it, or at first.
func restartRestored(r *rig, b blow) mend {
	o, m := r.operator, r.members[b.victim()]
	return nowOrLater(b, r.halt(m, unix.SIGKILL, func() bool {
		state, err := os.ReadFile(statePath(m))
		if err != nil || o.backups[m] == nil || !o.mayForget(m, true) {
			return false
		}
		r.Must(os.WriteFile(statePath(m), o.backups[m], 0o600))
		o.backups[m] = state
		return true
	}))
}

func (o *operator) backUp() {
	for _, m := range o.members {
		o.backups[m], _ = os.ReadFile(statePath(m)) // it has none in the available mode
	}
}

// quorum returns the first few of some members that are a majority of every list.
// If the voters among them are too few, it gives the rest their lists.
func (o *operator) quorum(order []int) []int {
	var chosen []string
	for count, index := range order {
		if len(o.members[index].Voters) > 0 {
			chosen = append(chosen, names[index])
		}
		if judge.Carries(chosen, o.lists) {
			return order[:count+1]
		}
	}
	o.finish()
	return order
}

// finish mends everything and rolls the goal over the members, who must come to
// honour just that. Those that are voters no more then join.
func (o *operator) finish() {
	o.mend(func(*fault) bool { return true })
	if o.idle {
		return
	}
	// As the status advises, a change that drops most of a list takes two steps.
	if goal := o.voters; slices.ContainsFunc(o.lists, func(list []string) bool { return !judge.Carries(goal, [][]string{list}) }) {
		o.voters = names
		o.finish()
		o.voters = goal
	}
	o.note("finishing the change to %v with a TTL of %v", o.voters, o.ttl)
	roll := func(joins bool) {
		for _, m := range o.members {
			voters, flags := m.Voters, m.Flags
			if o.configure(m, joins); !slices.Equal(voters, m.Voters) || !slices.Equal(flags, m.Flags) {
				o.declare(m.Name)
				o.halt(m, unix.SIGTERM, func() bool { return true })()
				o.declare()
			}
		}
	}
	roll(false)
	// A member may have to wait, and then two generations may have to retire in turn.
	if !o.eventually(2*bound(), o.settled) {
		o.noteStatuses()
		o.t.Fatalf("the change did not finish:\n%s", o.story(now()))
	}
	if len(o.lists) > 1 {
		o.finished++
	}
	o.enforce([][]string{o.voters})
	o.meddled = false
	clear(o.ignorant)
	roll(true)
	o.calm(nil)
}

func (o *operator) settled() bool {
	for _, name := range o.voters {
		ctx, cancel := context.WithTimeout(o.t.Context(), *ttl)
		report, err := o.Member(name).Status(ctx)
		cancel()
		if err != nil || !report.ListsAgree || report.Terms.Current[0].TTLMs != status.Milliseconds(o.ttl) || !slices.Equal(report.Terms.Current[0].Voters, o.voters) {
			return false
		}
	}
	return true
}
