// Package campaign leads on behalf of another program, which it talks to in lines.
//
// Nothing here can stop that program's work. So a lease is released only when the
// program says that its work has ended, or once the lease has run out.
package campaign

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/cluster/clock"
)

// ErrGone means that the program has closed one of its pipes.
var ErrGone = errors.New("the program has closed its pipe")

// Config describes a [Program].
type Config struct {
	Input  io.Reader // from the program
	Output io.Writer
	// StopTimeout is how long the lease is renewed after the program is told to stop.
	StopTimeout time.Duration
	Log         *slog.Logger
	Resign      func()
}

// Program is the other end of the pipes.
type Program struct {
	config  Config
	events  chan event
	written chan struct{} // closed when the writer has ended

	present context.Context // ends when the program can no longer be talked to
	leave   context.CancelCauseFunc

	mutex  sync.Mutex
	open   []opened        // the tenures that have had no "done", oldest first
	leader hustings.Leader // the last that was told
}

type opened struct {
	token uint64
	done  chan struct{}
}

// mostOpen bounds the memory that a program can take by never saying "done".
const mostOpen = 1 << 16

// New starts to talk to a program.
func New(config Config) *Program {
	p := &Program{config: config, events: make(chan event, mostUnread), written: make(chan struct{})}
	p.present, p.leave = context.WithCancelCause(context.Background())
	go p.read()
	go p.write()
	return p
}

// Present ends, with the reason, when the program can no longer be talked to.
func (p *Program) Present() context.Context { return p.present }

// Follow tells the program of each leader, until the channel is closed.
func (p *Program) Follow(leaders <-chan hustings.Leader) {
	for leader := range leaders {
		p.mutex.Lock()
		if leader != p.leader {
			p.leader = leader
			p.tell(leaderEvent(leader))
		}
		p.mutex.Unlock()
	}
}

// Work has the program work for one tenure. It reports whether the lease may be
// released. If not, the program has gone, and the lease is left to run out.
func (p *Program) Work(ctx context.Context, tenure hustings.Tenure) (ended bool) {
	lease, done := tenure.Lease(), p.begin(tenure.Token())
	told := lease.Deadline()
	p.tell(leaseEvent("elected", tenure))

	var timeout, runOut <-chan time.Time
	for stopping, lost := ctx.Done(), tenure.Lost(); ; {
		select {
		case <-done:
			if ctx.Err() == nil {
				p.config.Resign() // so that another member gets its turn
			}
			return true
		case <-lease.Extended():
			if deadline := lease.Deadline(); deadline > told {
				told = deadline
				p.tell(leaseEvent("renewed", tenure))
			}
		case <-stopping:
			stopping, timeout = nil, time.After(p.config.StopTimeout)
			p.tell(stopEvent(tenure, context.Cause(ctx)))
		case <-timeout:
			p.config.Log.Warn(`the program did not say "done" within --stop-timeout, so the lease is left to run out`, "token", tenure.Token())
			lease.Lose()
		case <-lost:
			lost, runOut = nil, time.After(0)
		case <-runOut:
			left := tenure.Remaining()
			if left == 0 && stopping == nil {
				return true
			}
			runOut = time.After(max(clock.Early(left), time.Millisecond))
		case <-p.present.Done():
			select {
			case <-done: // its last word
				return true
			default:
				lease.Lose()
				return false
			}
		}
	}
}

func (p *Program) begin(token uint64) <-chan struct{} {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.open) == mostOpen {
		p.leave(errors.New(`the program never says "done"`))
	}
	p.open = append(p.open, opened{token, make(chan struct{})})
	return p.open[len(p.open)-1].done
}

// finish takes a "done", and reports whether it was expected. A slow program may say
// it when this member has been elected again, and that must not release the new
// lease. So without a token, it is for the oldest tenure that has had none.
func (p *Program) finish(token uint64) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	i := slices.IndexFunc(p.open, func(o opened) bool { return token == 0 || o.token == token })
	if i >= 0 {
		close(p.open[i].done)
		p.open = p.open[i+1:]
	}
	return i >= 0
}
